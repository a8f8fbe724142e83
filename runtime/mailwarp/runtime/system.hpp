// `mw::system<Actors...>`: a runtime, and the code of its handlers for the CPU and, under nvcc, the GPU.
#pragma once

#include <mailwarp/device/host_station.hpp>
#include <mailwarp/device/program.hpp>
#include <mailwarp/device/worker.hpp>
#include <mailwarp/runtime.hpp>

// The namespace differs so that a program with both kinds of file cannot link the wrong constructor.
#ifdef __CUDACC__
#include <mailwarp/device/kernel.cuh>
#define MAILWARP_SYSTEM_NAMESPACE with_cuda
#else
#define MAILWARP_SYSTEM_NAMESPACE cpu_only
#endif

namespace mailwarp {  // NOLINT(modernize-concat-nested-namespaces)
inline namespace MAILWARP_SYSTEM_NAMESPACE {

/// Its destructor stops the actors where they are, without waiting for queued mail.
template <class... Actors>
class system final : public runtime {
 public:
  explicit system(const options& settings = {}) : runtime(table(typename program::actors{}), settings) {
    spawn_singletons(typename program::singletons{});
  }

 private:
  using program = detail::program<Actors...>;

  template <class A, class... Messages>
  static detail::actor_type describe(messages<Messages...> /*handled*/) {
    return {typeid(A), {typeid(Messages)...},   program::template first_handler<A>,
            sizeof(A), detail::record_bytes<A>, detail::control_offset<A>};
  }

  template <class... All>
  static detail::program_table table(messages<All...> /*types*/) {
    detail::program_table result{{describe<All>(detail::handlers_of<All>{})...},
                                 {program::has_heap, program::has_timers, program::spawnable::size}};
    result.make_cpu_worker = detail::make_host_station<detail::worker<program, detail::host_team>>;
#ifdef __CUDACC__
    result.kernel = reinterpret_cast<const void*>(detail::resident_kernel<program>);
    result.open_cuda = detail::open_cuda_devices;
#endif
    return result;
  }
};

}  // namespace MAILWARP_SYSTEM_NAMESPACE
}  // namespace mailwarp
