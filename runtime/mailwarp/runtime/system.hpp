// `mw::system<Actors...>` and `mw::simulation<Actors...>`: a runtime, and the code of its handlers for the CPU
// and, under nvcc, the GPU.
#pragma once

#include <mailwarp/device/event_worker.hpp>
#include <mailwarp/device/host_station.hpp>
#include <mailwarp/device/program.hpp>
#include <mailwarp/simulator.hpp>

// The namespace differs so that a program with both kinds of file cannot link the wrong constructor.
#ifdef __CUDACC__
#include <mailwarp/device/kernel.cuh>
#define MAILWARP_SYSTEM_NAMESPACE with_cuda
#else
#define MAILWARP_SYSTEM_NAMESPACE cpu_only
#endif

namespace mailwarp::detail {  // NOLINT(modernize-concat-nested-namespaces)
inline namespace MAILWARP_SYSTEM_NAMESPACE {

template <class Program, class A, class... Messages>
actor_type describe_type(messages<Messages...> /*handled*/) {
  u64 sizes = 0;
  ((sizes = sizes * 509 + sizeof(Messages)), ...);
  return {typeid(A),
          {typeid(Messages)...},
          Program::template first_handler<A>,
          sizeof(A),
          record_bytes<Program, A>,
          control_offset<A>,
          control_bytes<A>,
          identity_offset<A>,
          has_feature<A, life_cycle> ? 1 + index_in<A, typename Program::spawnable> : 0,
          sizes};
}

template <class Program, class... All>
program_table make_cpu_table(messages<All...> /*types*/, const std::optional<clock_options>& clock) {
  program_table result{{describe_type<Program, All>(handlers_of<All>{})...},
                       {Program::has_heap, Program::has_timers, Program::spawnable::size, clock}};
  result.cpu_workers.plain = make_host_station<worker_for<Program, host_team>>;
#ifndef MAILWARP_NO_PROBES
  result.cpu_workers.probed = make_host_station<worker_for<Program, probed_host_team>, probed_host_team>;
  result.features.has_probes = true;
#endif
  return result;
}

template <class Program>
program_table make_table(const std::optional<clock_options>& clock) {
  program_table result = make_cpu_table<Program>(typename Program::actors{}, clock);
#ifdef __CUDACC__
  result.cuda = &cuda_back_end;
  result.kernels.plain = reinterpret_cast<const void*>(resident_kernel<Program, false>);
#ifndef MAILWARP_NO_PROBES
  result.kernels.probed = reinterpret_cast<const void*>(resident_kernel<Program, true>);
#endif
#endif
  return result;
}

template <class Program>
inline const bool is_registered = register_program(
    [] { return make_table<Program>(Program::has_clock ? std::optional(clock_options{}) : std::nullopt); });

template <class Program>
program_table table_for(const std::optional<clock_options>& clock) {
  static_cast<void>(is_registered<Program>);
  return make_table<Program>(clock);
}

}  // namespace MAILWARP_SYSTEM_NAMESPACE
}  // namespace mailwarp::detail

namespace mailwarp {  // NOLINT(modernize-concat-nested-namespaces)
inline namespace MAILWARP_SYSTEM_NAMESPACE {

/// Its destructor stops the actors where they are, without waiting for queued mail.
template <class... Actors>
class system final : public runtime {
 public:
  explicit system(const options& settings = {}) : runtime(detail::table_for<program>(std::nullopt), settings) {
    start(typename program::singletons{});
  }

  /// Goes on, at once, from where a system of the same types was saved.
  explicit system(const checkpoint& saved, const options& settings = {})
      : runtime(detail::table_for<program>(std::nullopt), settings) {
    restore(saved);
  }

 private:
  using program = detail::program<Actors...>;
};

/// A system in virtual time.
template <class... Actors>
class simulation final : public simulator {
 public:
  explicit simulation(const clock_options& clock = {}, const options& settings = {})
      : simulator(detail::table_for<program>(clock), settings) {
    start(typename program::singletons{});
  }

  explicit simulation(const checkpoint& saved, const options& settings = {})
      : simulator(detail::table_for<program>(saved.clock().value_or(clock_options{})), settings) {
    restore(saved);
  }

 private:
  using program = detail::timed_program<Actors...>;
};

}  // namespace MAILWARP_SYSTEM_NAMESPACE
}  // namespace mailwarp
