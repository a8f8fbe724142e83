// The untyped API, as thin calls into the engine.
#include <mailwarp/runtime/core.hpp>
#include <mailwarp/runtime/future.hpp>
#include <mailwarp/runtime/port.hpp>

#include "engine.hpp"
#include "text.hpp"

namespace mailwarp::detail {
namespace {

std::shared_ptr<engine> alive(const std::weak_ptr<engine>& system) {
  if (std::shared_ptr<engine> locked = system.lock()) return locked;
  throw error(errc::destroyed, "the system has been destroyed");
}

}  // namespace

core::core(const program_table& program, const options& settings) : engine_(engine::start(program, settings)) {}
core::~core() { engine_->shut_down(); }

mailwarp::backend core::backend() const { return engine_->kind; }
std::string core::description() const { return engine_->description(); }
u32 core::partitions() const { return engine_->plan.partitions(); }
mailwarp::statistics core::statistics() const { return engine_->statistics(); }
void core::wait_idle() const { static_cast<void>(wait_idle(forever)); }

bool core::wait_idle(duration timeout) const {
  if (engine_->virtual_time) reject("a simulation's actors run only in a step: call run or run_until, not wait_idle");
  return engine_->wait_idle(timeout);
}

handle core::spawn(std::type_index type, std::optional<std::size_t> count, const void* states, std::size_t step,
                   const spawn_options& how) {
  engine_->errors.throw_if_failed();
  return engine_->actors.spawn(engine_->names.find(type), count, static_cast<const std::byte*>(states), step, how);
}

u32 core::share(std::span<const std::byte> data, std::size_t elements) {
  if (elements > ~u32{0}) reject("shared data can have at most {} elements, not {}", ~u32{0}, elements);
  return engine_->actors.share(data);
}

void core::set_singletons(std::span<const std::type_index> types, std::span<const handle> refs) {
  for (std::size_t i = 0; i < types.size(); ++i) engine_->singletons.emplace(types[i], refs[i]);
  engine_->actors.share(std::as_bytes(refs));  // The first to be shared, and so in `singletons_slot`.
}

handle core::singleton(std::type_index type) const {
  const auto found = engine_->singletons.find(type);
  if (found == engine_->singletons.end())
    reject("{} is not a singleton of this system; add it to mw::system<...>", name_of(type));
  return found->second;
}

handle core::any_nursery(std::type_index message) {
  return handle::make(nursery_id(engine_->placements++, engine_->plan.workers_before(partitions())), 0,
                      engine_->names.nursery_handler(message));
}

void core::set_dead_letter_observer(handle observer) { engine_->actors.set_dead_letter_observer(observer); }

void core::check(std::span<const handle> receivers) const { engine_->actors.check(receivers); }

void core::schedule(timing& when, std::size_t count) {
  if (!engine_->virtual_time) return;
  engine_->errors.throw_if_failed();
  engine_->virtual_time->schedule(when, count);
}

void core::post(std::span<const word> words, const timing& when, std::size_t first) {
  engine_->virtual_time ? engine_->virtual_time->add(words, when, first) : engine_->post(words);
}

ticks core::now() const { return engine_->virtual_time->now(); }
std::optional<ticks> core::next_event_time() const { return engine_->virtual_time->next_event_time(); }
bool core::step(std::optional<ticks> until, duration wall_limit) {
  return engine_->virtual_time->step(until, wall_limit);
}

void core::follow(cuda_stream stream) {
  for (partition& each : engine_->partitions) each.hardware().follow(stream);
}

void core::transfer(record_range records, std::size_t width, void* into, const void* from) {
  engine_->actors.transfer(records, width, static_cast<std::byte*>(into), static_cast<const std::byte*>(from));
}

u32 core::partition_of(handle receiver) const {
  check({&receiver, 1});
  const auto lock = engine_->actors.reading();
  return engine_->actors.partition_of(receiver.id);
}

std::size_t core::memory_bytes(handle receiver) const { return engine_->actors.memory_bytes(receiver); }
void core::read(record_range records, std::size_t width, void* into) const {
  engine_->actors.read(records, width, static_cast<std::byte*>(into));
}
void core::write(record_range records, std::size_t width, const void* from) {
  engine_->actors.write(records, width, static_cast<const std::byte*>(from));
}

void core::check_sizes(std::size_t receivers, std::size_t values) {
  if (receivers != values) reject("{} values were given where the actors take {}", values, receivers);
}

untyped_future::untyped_future(const std::shared_ptr<engine>& system)
    : system_(system), slot_(system->mail.expect_reply()) {}

untyped_future& untyped_future::operator=(untyped_future&& other) noexcept {
  system_.swap(other.system_);
  slot_.swap(other.slot_);
  return *this;
}

untyped_future::~untyped_future() {
  if (!slot_ || slot_->ready) return;
  if (const auto system = system_.lock()) system->mail.forget_reply(slot_->tag);
}

reply_slot& untyped_future::slot() const {
  if (!slot_) reject("the future has been moved from");
  return *slot_;
}

u32 untyped_future::tag() const { return slot().tag; }

bool untyped_future::wait_for(duration timeout) const {
  const auto ready = [&reply = slot()] { return reply.ready.load(std::memory_order_acquire); };
  return ready() || alive(system_)->wait(ready, timeout, "the reply");
}

const word* untyped_future::get(duration timeout) const {
  if (!wait_for(timeout))
    throw make_error(errc::timeout, "no reply came within {:g} s", std::chrono::duration<double>(timeout).count());
  const word* const words = slot().reply.words;
  if (status_of(words[0]) == outcome::replied) return words;
  if (status_of(words[0]) == outcome::stopped) throw error(errc::stopped, "the actor that was asked has stopped");
  // An unsupervised fault is as near as the same round's mail, unless another thread has thrown it.
  if (const auto system = system_.lock()) system->wait([] { return false; }, std::chrono::milliseconds(100), nullptr);
  throw error(errc::handler_fault, "the handler of this request called cx.fail");
}

untyped_port::untyped_port(const std::shared_ptr<engine>& system, stamps form)
    : system_(system), queue_(system->mail.open_port(form)) {}

untyped_port& untyped_port::operator=(untyped_port&& other) noexcept {
  untyped_port closing(std::move(other));
  system_.swap(closing.system_);
  queue_.swap(closing.queue_);
  return *this;
}

untyped_port::~untyped_port() {
  if (const auto system = system_.lock()) system->mail.close_port(queue_->name());
}

port_queue& untyped_port::queue() const {
  if (!queue_) reject("the port has been moved from");
  return *queue_;
}

handle untyped_port::name() const { return queue().name(); }

bool untyped_port::take(std::size_t most, duration timeout, const word_sink& use) const {
  if (queue().pop(most, use)) return true;
  if (timeout <= duration::zero() && system_.expired()) return false;
  return alive(system_)->wait([&] { return queue_->pop(most, use); }, timeout, "a message for the port");
}

}  // namespace mailwarp::detail
