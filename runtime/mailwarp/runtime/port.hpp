// A mailbox on the host.
#pragma once

#include <mailwarp/device/envelope.hpp>
#include <mailwarp/runtime/error.hpp>
#include <mailwarp/runtime/options.hpp>
#include <memory>
#include <optional>
#include <vector>

namespace mailwarp {
namespace detail {

class engine;
class port_queue;

class untyped_port {
 public:
  explicit untyped_port(const std::shared_ptr<engine>& system);
  untyped_port(untyped_port&&) noexcept = default;
  untyped_port& operator=(untyped_port&& other) noexcept;
  ~untyped_port();

  [[nodiscard]] handle name() const;
  /// Up to `most` words, or none after `timeout`. Without a timeout, it throws when none can come.
  [[nodiscard]] std::vector<word> take(std::size_t most, duration timeout) const;

 private:
  [[nodiscard]] port_queue& queue() const;

  std::weak_ptr<engine> system_;
  std::shared_ptr<port_queue> queue_;
};

}  // namespace detail

/// Actors send to a port through its `address`. Many threads may receive from it at once.
template <class M>
class port {
 public:
  explicit port(detail::untyped_port queue) : queue_(std::move(queue)) { detail::check_sendable<M>(); }

  [[nodiscard]] mailwarp::address<M> address() const { return mailwarp::address<M>(queue_.name()); }
  operator mailwarp::address<M>() const { return address(); }

  /// Waits for a message. Throws `errc::unanswered` once the system has been idle for a second without one.
  [[nodiscard]] M receive() const { return codec::decode(queue_.take(codec::words, forever).data()); }

  [[nodiscard]] std::optional<M> try_receive(duration timeout = {}) const {
    const std::vector<detail::word> words = queue_.take(codec::words, timeout);
    if (words.empty()) return std::nullopt;
    return codec::decode(words.data());
  }

  /// Waits up to `timeout` for a first message, and appends up to `most` of those that have arrived.
  /// Returns their number.
  std::size_t receive_batch(std::vector<M>& into, std::size_t most = ~u32{0}, duration timeout = {}) const {
    std::size_t count = 0;
    while (count < most) {
      const std::size_t wanted = detail::lesser<std::size_t>(most - count, ~u32{0});
      const std::vector<detail::word> words = queue_.take(wanted * codec::words, count == 0 ? timeout : duration{});
      if (words.empty()) break;
      for (std::size_t i = 0; i < words.size(); i += codec::words) into.push_back(codec::decode(&words[i]));
      count += words.size() / codec::words;
    }
    return count;
  }

 private:
  using codec = detail::codec<M>;
  detail::untyped_port queue_;
};

}  // namespace mailwarp
