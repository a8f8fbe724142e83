// Futures and ports, untyped. On a rank other than 0 they fetch their mail from `guest_mail`.
#include <mailwarp/runtime/future.hpp>
#include <mailwarp/runtime/port.hpp>

#include "gateway.hpp"
#include "text.hpp"

namespace mailwarp::detail {
namespace {

std::shared_ptr<gateway> alive(const std::weak_ptr<gateway>& system) {
  if (std::shared_ptr<gateway> locked = system.lock()) return locked;
  throw error(errc::destroyed, "the system has been destroyed");
}

/// For destructors: a system that has ended has nothing to release.
template <auto Function, class Name>
void release_at_director(const gateway& system, Name name) noexcept {
  try {
    system.call<Function>(name);
  } catch (const error&) {  // NOLINT(bugprone-empty-catch)
  }
}

}  // namespace

untyped_future::untyped_future(const std::shared_ptr<gateway>& system)
    : system_(system),
      slot_(system->director ? system->director->mail.expect_reply() : std::make_shared<reply_slot>()) {
  if (!system->director) slot_->tag = system->call<&guest_mail::expect_reply>();
}

untyped_future& untyped_future::operator=(untyped_future&& other) noexcept {
  system_.swap(other.system_);
  slot_.swap(other.slot_);
  return *this;
}

untyped_future::~untyped_future() {
  const auto system = slot_ ? system_.lock() : nullptr;
  if (system && !system->director) release_at_director<&guest_mail::forget_reply>(*system, slot_->tag);
  if (system && system->director && !slot_->ready) system->director->mail.forget_reply(slot_->tag);
}

reply_slot& untyped_future::slot() const {
  if (!slot_) reject("the future has been moved from");
  return *slot_;
}

u32 untyped_future::tag() const { return slot().tag; }

bool untyped_future::wait_for(duration timeout) const {
  if (slot().ready.load(std::memory_order_acquire)) return true;
  const std::shared_ptr<gateway> system = alive(system_);
  if (system->director) return system->director->await_reply(slot(), timeout);
  const std::vector<word> words = system->call<&guest_mail::await_reply>(tag(), timeout);
  if (!words.empty()) std::call_once(slot().fetched, [&] { slot().fill(words.data()); });
  return !words.empty();
}

const word* untyped_future::get(duration timeout) const {
  if (!wait_for(timeout)) throw make_error(errc::timeout, "no reply came within {:g} s", seconds_in(timeout));
  const word* const words = slot().reply.words;
  if (status_of(words[0]) == outcome::replied) return words;
  if (status_of(words[0]) == outcome::stopped) throw error(errc::stopped, "the actor that was asked has stopped");
  // An unsupervised fault is as near as the same round's mail, unless another thread has thrown it.
  if (const auto system = system_.lock()) system->call<&engine::await_fault>();
  throw error(errc::handler_fault, "the handler of this request called cx.fail");
}

untyped_port::untyped_port(const std::shared_ptr<gateway>& system, stamps form, std::optional<handle> saved)
    : system_(system),
      queue_(system->director ? system->director->mail.open_port(form, saved)
                              : std::make_shared<port_queue>(system->call<&guest_mail::open_port>(form, saved), form)) {
}

untyped_port& untyped_port::operator=(untyped_port&& other) noexcept {
  untyped_port closing(std::move(other));
  system_.swap(closing.system_);
  queue_.swap(closing.queue_);
  return *this;
}

untyped_port::~untyped_port() {
  if (const auto system = system_.lock()) {
    system->director ? system->director->mail.close_port(queue_->name())
                     : release_at_director<&guest_mail::close_port>(*system, queue_->name());
  }
}

port_queue& untyped_port::queue() const {
  if (!queue_) reject("the port has been moved from");
  return *queue_;
}

handle untyped_port::name() const { return queue().name(); }

bool untyped_port::take(std::size_t most, duration timeout, const word_sink& use) const {
  if (queue().pop(most, use)) return true;
  if (timeout <= duration::zero() && system_.expired()) return false;
  const std::shared_ptr<gateway> system = alive(system_);
  if (system->director) return system->director->await_mail(*queue_, most, timeout, use);
  const std::vector<word> words = system->call<&guest_mail::take>(name(), most, timeout);
  if (!words.empty()) use(words);
  return !words.empty();
}

}  // namespace mailwarp::detail
