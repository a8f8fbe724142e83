// The reply to a request from the host.
#pragma once

#include <mailwarp/device/envelope.hpp>
#include <mailwarp/runtime/error.hpp>
#include <mailwarp/runtime/options.hpp>
#include <memory>

namespace mailwarp {
namespace detail {

class gateway;
struct reply_slot;

class untyped_future {
 public:
  explicit untyped_future(const std::shared_ptr<gateway>& system);
  untyped_future(untyped_future&&) noexcept = default;
  untyped_future& operator=(untyped_future&& other) noexcept;
  ~untyped_future();

  [[nodiscard]] u32 tag() const;
  [[nodiscard]] bool wait_for(duration timeout) const;
  [[nodiscard]] const word* get(duration timeout) const;

 private:
  [[nodiscard]] reply_slot& slot() const;

  std::weak_ptr<gateway> system_;
  std::shared_ptr<reply_slot> slot_;
};

}  // namespace detail

/// Dropping a future drops its reply. After an error, `get` may be called again.
template <class T>
class future {
 public:
  explicit future(detail::untyped_future reply) : reply_(std::move(reply)) {}

  /// Waits for the reply. Throws `errc::unanswered` once the system has been idle for a second without it.
  T get() const { return get(forever); }  // NOLINT(modernize-use-nodiscard): waiting is a use

  /// Waits for the reply, idle or not, and throws `errc::timeout` after `timeout`.
  T get(duration timeout) const {  // NOLINT(modernize-use-nodiscard)
    [[maybe_unused]] const detail::word* const words = reply_.get(timeout);
    if constexpr (!std::is_void_v<T>) return detail::body_format<u32, T>::value(words);
  }

  [[nodiscard]] bool wait_for(duration timeout) const { return reply_.wait_for(timeout); }
  [[nodiscard]] bool ready() const { return wait_for({}); }

 private:
  detail::untyped_future reply_;
};

}  // namespace mailwarp
