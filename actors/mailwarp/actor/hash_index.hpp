// A hash table in an actor's memory, for the standard actors. Its entries lie packed at the front, so
// that steps and sends can use them as an array. Behind them, twice as many slots index them, with linear
// probing. A warp actor probes 32 slots at a time.
#pragma once

#include <mailwarp/actor/steps.hpp>

namespace mailwarp::detail {

/// `Keys` has `key(entry)`, and `hash(key)`, which need not scatter.
template <class Entry, class Keys>
class hash_index {
 public:
  static constexpr u32 absent = ~0U;

  MAILWARP_FN static constexpr std::size_t memory_for(std::size_t entries) {
    return entries * bytes_each + alignof(u32);
  }

  [[nodiscard]] MAILWARP_FN u32 size() const { return size_; }
  [[nodiscard]] MAILWARP_FN auto entries(auto& cx) const { return memory<Entry>(cx).slice(0, size_); }

  /// The place in `entries` of the one with this key, or `absent`.
  [[nodiscard]] MAILWARP_FN u32 find(auto& cx, const auto& key) const {
    return size_ == 0 ? absent : slots(cx)[slot_for(cx, key)] - 1;
  }

  /// Adds the entry, or replaces the one with its key. Returns false if there is no room.
  MAILWARP_FN bool put(auto& cx, const Entry& entry) {
    if (capacity(cx) == 0) return false;
    const u32 slot = slot_for(cx, Keys::key(entry));
    if (slots(cx)[slot] == 0) {
      if (size_ == capacity(cx)) return false;
      store(cx, slots(cx), slot, ++size_);
    }
    store(cx, memory<Entry>(cx), slots(cx)[slot] - 1, entry);
    return true;
  }

  /// Returns false if there is no entry with this key.
  MAILWARP_FN bool erase(auto& cx, const auto& key) {
    const u32 place = find(cx, key);
    if (place == absent) return false;
    close_hole(cx, slot_for(cx, key));
    if (const Entry last = entries(cx)[size_ - 1]; place != size_ - 1) {
      store(cx, slots(cx), slot_for(cx, Keys::key(last)), place + 1);
      store(cx, entries(cx), place, last);
    }
    --size_;
    return true;
  }

 private:
  static constexpr u32 bytes_each = sizeof(Entry) + 2 * sizeof(u32);

  MAILWARP_FN static u32 capacity(auto& cx) { return memory<u8>(cx, alignof(u32)).size() / bytes_each; }

  /// Each holds an entry's place plus one, or 0.
  MAILWARP_FN static auto slots(auto& cx) {
    return memory<u32>(cx, (capacity(cx) * u32{sizeof(Entry)} + 3) / 4 * 4).slice(0, 2 * capacity(cx));
  }

  MAILWARP_FN static u32 home_of(const auto& key, u32 slot_count) {
    return static_cast<u32>((scatter_bits(Keys::hash(key)) & ~0U) * slot_count >> 32);
  }

  /// The slot that has this key, or the empty one where the search ends.
  template <class Context, class Key>
  MAILWARP_FN static u32 slot_for(Context& cx, const Key& key) {
    const auto index = slots(cx);
    const auto stored = memory<Entry>(cx);
    const Key wanted = key;
    for (u32 start = home_of(key, index.size());; start = (start + Context::lanes) % index.size()) {
      const auto ends_search = [start, index, stored, wanted](u32 step) {
        const u32 place = index[(start + step) % index.size()];
        return place == 0 || Keys::key(stored[place - 1]) == wanted ? step : absent;
      };
      const u32 steps = reduce(cx, Context::lanes, u32{absent}, ends_search, [](u32 a, u32 b) { return lesser(a, b); });
      if (steps != absent) return (start + steps) % index.size();
    }
  }

  /// Moves later slots of the run back, where their searches would now end too soon.
  MAILWARP_FN void close_hole(auto& cx, u32 hole) const {
    const auto index = slots(cx);
    const auto distance = [&](u32 from, u32 to) { return (to + index.size() - from) % index.size(); };
    for (u32 slot = (hole + 1) % index.size(); index[slot] != 0; slot = (slot + 1) % index.size()) {
      const u32 place = index[slot];
      if (distance(home_of(Keys::key(entries(cx)[place - 1]), index.size()), slot) < distance(hole, slot)) continue;
      store(cx, index, hole, place);
      hole = slot;
    }
    store(cx, index, hole, 0);
  }

  u32 size_ = 0;
};

}  // namespace mailwarp::detail
