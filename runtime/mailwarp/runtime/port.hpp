// A mailbox on the host.
#pragma once

#include <mailwarp/device/envelope.hpp>
#include <mailwarp/runtime/error.hpp>
#include <mailwarp/runtime/options.hpp>
#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace mailwarp {
namespace detail {

class gateway;
class port_queue;

using word_sink = std::function<void(std::span<const word>)>;

/// Whether a port in a simulation gets events, or only their messages.
enum class stamps : u8 { dropped, kept };

class untyped_port {
 public:
  untyped_port(const std::shared_ptr<gateway>& system, stamps form, std::optional<handle> saved);
  untyped_port(untyped_port&&) noexcept = default;
  untyped_port& operator=(untyped_port&& other) noexcept;
  ~untyped_port();

  [[nodiscard]] handle name() const;
  /// Passes on up to `most` words, or returns false after `timeout`. Without one, it throws when none can come.
  bool take(std::size_t most, duration timeout, const word_sink& use) const;  // NOLINT(modernize-use-nodiscard)

 private:
  [[nodiscard]] port_queue& queue() const;

  std::weak_ptr<gateway> system_;
  std::shared_ptr<port_queue> queue_;
};

template <class M>
class port_base {
 public:
  explicit port_base(untyped_port queue) : queue_(std::move(queue)) { check_sendable<M>(); }

  [[nodiscard]] mailwarp::address<M> address() const { return mailwarp::address<M>(queue_.name()); }
  operator mailwarp::address<M>() const { return address(); }

 protected:
  untyped_port queue_;
};

}  // namespace detail

/// Actors send to a port through its `address`. Many threads may receive from it at once.
template <class M>
class port : public detail::port_base<M> {
 public:
  using detail::port_base<M>::port_base;

  /// Waits for a message. Throws `errc::unanswered` once the system has been idle for a second without one.
  [[nodiscard]] M receive() const { return *try_receive(forever); }  // NOLINT(bugprone-unchecked-optional-access)

  [[nodiscard]] std::optional<M> try_receive(duration timeout = {}) const {
    std::optional<M> message;
    queue_.take(codec::words, timeout,
                [&](std::span<const detail::word> words) { message.emplace(codec::decode(words.data())); });
    return message;
  }

  /// Waits up to `timeout` for a first message, and appends up to `most` of those that have arrived.
  /// Returns their number.
  std::size_t receive_batch(std::vector<M>& into, std::size_t most = ~u32{0}, duration timeout = {}) const {
    const std::size_t before = into.size();
    const detail::word_sink append = [&into](std::span<const detail::word> words) {
      for (std::size_t i = 0; i < words.size(); i += codec::words) into.push_back(codec::decode(&words[i]));
    };
    for (std::size_t left = detail::lesser<std::size_t>(most, ~u32{0}), count = 0; count < left;
         count = into.size() - before) {
      if (!queue_.take((left - count) * codec::words, count == 0 ? timeout : duration{}, append)) break;
    }
    return into.size() - before;
  }

 private:
  using codec = detail::codec<M>;
  using detail::port_base<M>::queue_;
};

}  // namespace mailwarp
