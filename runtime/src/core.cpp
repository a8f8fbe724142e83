// The untyped API, as thin calls into the engine.
#include <mailwarp/runtime/core.hpp>

#include "gateway.hpp"
#include "text.hpp"

namespace mailwarp::detail {

core::core(const program_table& program, const options& settings)
    : system_(std::make_shared<gateway>(program, settings)), exceptions_(std::uncaught_exceptions()) {}
core::~core() { system_->close(std::uncaught_exceptions() > exceptions_); }

void core::open() const {
  if (system_->director) system_->director->open();
}

void core::restore(const checkpoint& saved) const {
  if (system_->director) system_->director->restore(saved.contents());
  open();
}

void core::save(const std::string& path, const std::vector<std::string>& extras) {
  system_->call<&engine::save>(path, extras);
}

mailwarp::backend core::backend() const { return system_->facts.kind; }
std::string core::description() const { return system_->facts.description; }
u32 core::partitions() const { return system_->facts.partitions; }
u32 core::rank() const { return system_->ranks.rank(); }
u32 core::ranks() const { return system_->ranks.size(); }
mailwarp::statistics core::statistics() const { return system_->call<&engine::statistics>(); }
void core::start_profile() { system_->call<&engine::start_profile>(); }
void core::start_trace(id_range actors, const trace_options& window) {
  system_->call<&engine::start_trace>(trace_order{actors, window});
}
id_range core::find_actors(const std::string& name) const { return system_->call<&engine::find_actors>(name); }
bool core::write_trace(const std::string& path) { return system_->call<&engine::write_trace>(path); }
void core::wait_idle() const { static_cast<void>(wait_idle(forever)); }
bool core::wait_idle(duration timeout) const { return system_->call<&engine::wait_idle>(timeout); }
void core::drain(u32 partition) { system_->call<&engine::drain>(partition); }
void core::raise_limits(const limits& wanted) { system_->call<&engine::raise_limits>(wanted); }

handle core::spawn(std::type_index type, std::optional<std::size_t> count, const void* states, std::size_t step,
                   const spawn_options& how) {
  constexpr std::size_t quickly_placed = 1 << 20;
  const u32 index = system_->names().index_of(type);
  const std::size_t size = count.value_or(1);
  if (size > quickly_placed) system_->call<&engine::check_spawn>(index, size, how.memory);
  const std::span bytes(static_cast<const std::byte*>(states),
                        step != 0 ? size * step : system_->names().type(index).state_bytes);
  return system_->call<&engine::spawn>(
      index, count, bytes, step,
      spawn_order{how.memory, {static_cast<u32>(size), how.where, partitions()}, how.pinned});
}

u32 core::share(std::span<const std::byte> data, std::size_t elements) {
  if (elements > ~u32{0}) reject("shared data can have at most {} elements, not {}", ~u32{0}, elements);
  return system_->call<&engine::share>(data);
}

void core::set_singletons(std::span<const std::type_index> types, std::span<const handle> refs) {
  for (std::size_t i = 0; i < types.size(); ++i)
    system_->director->set_singleton(system_->names().index_of(types[i]), refs[i]);
  system_->director->share(std::as_bytes(refs));  // The first to be shared, and so in `singletons_slot`.
}

handle core::singleton(std::type_index type) const {
  return system_->call<&engine::singleton>(system_->names().index_of(type));
}

handle core::any_nursery(std::type_index message) {
  const u32 handler = system_->names().nursery_handler(message);
  return handle::make(system_->call<&engine::any_nursery>(), 0, handler);
}

void core::set_dead_letter_observer(handle observer) { system_->call<&engine::set_dead_letter_observer>(observer); }

void core::check(std::span<const handle> receivers) const { system_->call<&engine::check>(receivers); }

void core::schedule(timing& when, std::size_t count) {
  if (system_->has_clock) when.number = system_->call<&engine::schedule>(when, count);
}

void core::post(std::span<const word> words, const timing& when, std::size_t first) {
  timing part = when;  // Another rank is spared the times of the rest of the batch.
  if (when.times.size() > 1) part.times = when.times.subspan(first, words.size() / length_of(words[0]));
  part.number += when.shares_number ? 0 : first;
  system_->call<&engine::post>(words, part);
}

ticks core::now() const { return system_->call<&engine::now>(); }
std::optional<ticks> core::next_event_time() const { return system_->call<&engine::next_event_time>(); }
bool core::step(std::optional<ticks> until, duration wall_limit) {
  return system_->call<&engine::step>(until, wall_limit);
}

void core::follow(cuda_stream stream) {
  for (partition& each : system_->director_for("follow").here.partitions()) each.hardware().follow(stream);
}

void core::transfer(record_range records, std::size_t width, void* into, const void* from) {
  system_->director_for("copy_in and copy_out")
      .actors.transfer(records, width, static_cast<std::byte*>(into), static_cast<const std::byte*>(from));
}

std::vector<pending_message> core::pending() const { return system_->director->bench->pending(); }
bool core::deliver(std::optional<std::size_t> index) { return system_->director->bench->deliver(index); }
void core::advance(u64 nanoseconds) { system_->director->bench->advance(nanoseconds); }

void core::move(record_range members, const placement& where) {
  system_->call<&engine::move>(members, chosen_places(members.count, where, partitions()));
}

place core::place_of(handle receiver) const { return system_->call<&engine::place_of>(receiver); }
std::size_t core::memory_bytes(handle receiver) const { return system_->call<&engine::memory_bytes>(receiver); }
void core::read(record_range records, std::size_t width, void* into) const {
  system_->call<&engine::read>(records, width, std::span(static_cast<std::byte*>(into), records.count * width));
}
void core::write(record_range records, std::size_t width, const void* from) {
  system_->call<&engine::write>(records, width, std::span(static_cast<const std::byte*>(from), records.count * width));
}

void core::check_sizes(std::size_t receivers, std::size_t values) {
  if (receivers != values) reject("{} values were given where the actors take {}", values, receivers);
}

}  // namespace mailwarp::detail
