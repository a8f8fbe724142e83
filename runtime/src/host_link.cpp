#include "host_link.hpp"

#include <bit>
#include <mailwarp/device/host_team.hpp>
#include <mailwarp/device/receive.hpp>

namespace mailwarp::detail {
namespace {

constexpr u32 outbound_pages = 4;

bool shows_lap(word* slot, u32 lap) {
  return word_from(__atomic_load_n(reinterpret_cast<half_word*>(slot), __ATOMIC_RELAXED), 0).lap() == lap;
}

}  // namespace

inbound_lane::inbound_lane(device& owner, u32 ring_words)
    : memory_(owner.allocate_on_host(sizeof(link_counts) + ring_words * sizeof(word))),
      end_{reinterpret_cast<word*>(memory_.get() + sizeof(link_counts)), reinterpret_cast<link_counts*>(memory_.get()),
           static_cast<u32>(std::countr_zero(ring_words)), false} {}

u64 inbound_lane::room_from(u64 start) const {
  return std::max(system_wide(end_.counts->accepted).load(memory_order_acquire) + end_.size(), start) - start;
}

std::size_t inbound_lane::write(std::span<const word> words) const {
  // Counted before they are written: the idle check relies on no word being imported before it is counted.
  auto written = system_wide(end_.counts->written);
  u64 start = written.load();
  std::size_t count = 0;
  do {
    count = std::min<std::size_t>(words.size(), room_from(start));
    if (count < words.size()) count -= position_of(words[count]);
  } while (count != 0 && !written.compare_exchange_weak(start, start + count));
  store(start, words.first(count));
  return count;
}

void inbound_lane::store(u64 start, std::span<const word> words) const {
  const link_end ring = end_;
  for (std::size_t done = 0; done < words.size();) {
    word* const to = ring.slot(start + done);
    const u32 lap = ring.lap(start + done);
    const std::span<const word> part =
        words.subspan(done, std::min(words.size() - done, static_cast<std::size_t>(ring.ring + ring.size() - to)));
    for (std::size_t i = 0; i < part.size(); ++i) store_word(to + i, part[i], lap);
    done += part.size();
  }
}

void inbound_lane::defer(std::span<const word> words) {
  const std::scoped_lock lock(mutex_);
  u64 number = system_wide(end_.counts->written).fetch_add(words.size());
  for (const word& each : words) deferred_.emplace_back(number++, each);
  is_behind_ = true;
}

void inbound_lane::catch_up() {
  if (!is_behind_) return;
  const std::scoped_lock lock(mutex_);
  for (; !deferred_.empty() && room_from(deferred_[0].first) != 0; deferred_.pop_front())
    store(deferred_[0].first, {&deferred_[0].second, 1});
  is_behind_ = !deferred_.empty();
}

outbound_lane::outbound_lane(device& owner, u32 page_words)
    : page_words_(page_words),
      memory_(owner.allocate_on_host(std::size_t{outbound_pages} * page_words * sizeof(word) + sizeof(u32))),
      pages_{address_of(memory_.get()),
             reinterpret_cast<u32*>(memory_.get() + std::size_t{outbound_pages} * page_words * sizeof(word)),
             outbound_pages},
      next_word_(pages_.page(0, page_words)) {}

u32 outbound_lane::turns_to_empty(u32 page_words) { return outbound_pages * (2 * page_words / chunk::capacity + 2); }

bool outbound_lane::drain(bool patient, const sink& deliver) {
  std::unique_lock lock(mutex_, std::defer_lock);
  if (patient) {
    lock.lock();
  } else {
    const u64 next = next_word_.load(std::memory_order_relaxed);
    if (!shows_lap(words_at(next), lap_at(next)) || !lock.try_lock()) return false;
  }
  const u64 page = pages_.page(finished_, page_words_);
  host_team team;
  const receipt got = receive(team, page_source{page + slot_ * sizeof(word)}, batch_.words.get(),
                              std::min(chunk::capacity, page_words_ - slot_), 0);
  slot_ += got.words;
  if (got.page_ended) {
    fill_page(team, page, slot_ + 1, page_words_);
    slot_ = 0;
    system_wide(*pages_.finished).store(++finished_, memory_order_release);  // Pairs with `inbox::next_page`.
  }
  next_word_.store(pages_.page(finished_, page_words_) + slot_ * sizeof(word), std::memory_order_relaxed);
  batch_.begin = 0;
  batch_.end = got.words;
  if (got.words != 0) deliver(batch_);
  return got.words != 0 || got.page_ended;
}

host_link::host_link(device& owner, const layout& plan) {
  for (u32 lane = 0; lane < plan.host_lanes; ++lane) {
    in.emplace_back(owner, plan.host_ring_words);
    out.emplace_back(owner, plan.page_words);
  }
}

}  // namespace mailwarp::detail
