// A key-value table in a warp actor's memory. Put a `pool` with `by_key` in front of many.
#pragma once

#include <mailwarp/actor.hpp>
#include <mailwarp/actor/hash_index.hpp>

namespace mailwarp {

/// `Key` is an integer. Spawn it with `.memory = shard<Key, Value>::memory_for(pairs)`.
template <class Key, class Value>
class shard {
 public:
  struct item {
    bool found = false;
    Value value = {};
  };

  /// Replies false if the key is new and the shard is full.
  struct put {
    using reply = bool;
    Key key;
    Value value;
  };
  struct get {
    using reply = item;
    Key key;
  };
  /// Replies false if the key was not there.
  struct erase {
    using reply = bool;
    Key key;
  };
  struct count {
    using reply = u32;
  };

  static constexpr u32 lanes = warp_lanes;
  using accepts = messages<put, get, erase, count>;

  MAILWARP_FN static constexpr std::size_t memory_for(std::size_t pairs) { return table::memory_for(pairs); }

  MAILWARP_FN bool on(auto& cx, const put& m) { return pairs_.put(cx, m); }
  MAILWARP_FN bool on(auto& cx, erase m) { return pairs_.erase(cx, m.key); }
  MAILWARP_FN u32 on(auto&, count) const { return pairs_.size(); }

  MAILWARP_FN item on(auto& cx, get m) const {
    const u32 place = pairs_.find(cx, m.key);
    return place == table::absent ? item{} : item{true, pairs_.entries(cx)[place].value};
  }

 private:
  struct keys {
    MAILWARP_FN static Key key(const put& entry) { return entry.key; }
    MAILWARP_FN static u64 hash(Key key) { return static_cast<u64>(key); }
  };
  using table = detail::hash_index<put, keys>;

  table pairs_;
};

}  // namespace mailwarp
