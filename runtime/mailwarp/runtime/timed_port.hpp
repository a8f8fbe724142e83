// A mailbox on the host that tells the time of each message.
#pragma once

#include <mailwarp/device/event.hpp>
#include <mailwarp/runtime/port.hpp>

namespace mailwarp {

template <class M>
struct event {
  ticks time;
  M message;
};

template <class M>
class timed_port : public detail::port_base<M> {
 public:
  using detail::port_base<M>::port_base;

  /// Takes the events before the simulation's `now()`, in their order.
  [[nodiscard]] std::vector<event<M>> drain() const {
    constexpr std::size_t words = detail::stamp_words + detail::codec<M>::words;
    std::vector<event<M>> events;
    const detail::word_sink append = [&events](std::span<const detail::word> taken) {
      for (std::size_t i = 0; i < taken.size(); i += words)
        events.push_back({detail::time_of(&taken[i]), detail::codec<M>::decode(&taken[i + detail::stamp_words])});
    };
    while (this->queue_.take(~std::size_t{0}, {}, append)) {
    }
    return events;
  }
};

}  // namespace mailwarp
