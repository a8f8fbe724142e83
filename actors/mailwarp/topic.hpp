// Publish and subscribe: a topic passes each `M` to all its subscribers.
#pragma once

#include <mailwarp/actor.hpp>
#include <mailwarp/actor/hash_index.hpp>

namespace mailwarp {

/// Spawn it with `.memory = topic<M>::memory_for(subscribers)`.
template <class M>
class topic {
 public:
  /// Replies false if the topic is full or the address is null. Subscribing again changes nothing.
  struct subscribe {
    using reply = bool;
    address<M> who;
  };
  /// Replies false if it was not subscribed.
  struct unsubscribe {
    using reply = bool;
    address<M> who;
  };

  using accepts = messages<M, subscribe, unsubscribe>;

  MAILWARP_FN static constexpr std::size_t memory_for(std::size_t subscribers) {
    return table::memory_for(subscribers);
  }

  MAILWARP_FN void on(auto& cx, const M& m) const { cx.send(subscribers_.entries(cx), m); }
  MAILWARP_FN bool on(auto& cx, subscribe m) { return m.who && subscribers_.put(cx, m.who); }
  MAILWARP_FN bool on(auto& cx, unsubscribe m) { return subscribers_.erase(cx, m.who); }

 private:
  struct identity {
    MAILWARP_FN static address<M> key(address<M> entry) { return entry; }
    MAILWARP_FN static u64 hash(address<M> key) { return key.handle.id; }
  };
  using table = detail::hash_index<address<M>, identity>;

  table subscribers_;
};

}  // namespace mailwarp
