#include "kernels.hpp"

#include <cuda.h>

#include <mailwarp/device/workspace.hpp>
#include <map>
#include <mutex>

#include "calls.hpp"

namespace mailwarp::detail {
namespace {

void need(cudaError_t result, const char* action) { require(result, action, errc::unavailable); }

u32 attribute_of(int card, cudaDeviceAttr which) {
  int value = 0;
  need(cudaDeviceGetAttribute(&value, which, card), "describe a card");
  return static_cast<u32>(value);
}

cudaDeviceProp properties_of(int card) {
  cudaDeviceProp properties{};
  need(cudaGetDeviceProperties(&properties, card), "describe a card");
  return properties;
}

std::string name_of_card(int card, const cudaDeviceProp& properties) {
  return fmt::format("GPU {} ({})", card, static_cast<const char*>(properties.name));
}

/// Calls the driver without linking to it, so that programs start where there is none.
template <class Function, class... Arguments>
bool driver_does(const char* name, Arguments... arguments) {
  void* entry = nullptr;
  const bool is_there =
      cudaGetDriverEntryPointByVersion(name, &entry, CUDART_VERSION, cudaEnableDefault) == cudaSuccess;
  cudaGetLastError();
  return is_there && entry != nullptr && reinterpret_cast<Function*>(entry)(arguments...) == CUDA_SUCCESS;
}
#define MAILWARP_DRIVER_DOES(function, ...) driver_does<decltype(function)>(#function, __VA_ARGS__)

struct green_context {
  CUgreenCtx handle = nullptr;
  u32 sms = 0;
};

/// A smaller grid would still take half of every SM, and NCCL's blocks need whole ones. Null if the card cannot split.
green_context confine_to(int card, u32 most_sms) {
  CUdevice hardware = 0;
  CUdevResource all{};
  if (cudaFree(nullptr) != cudaSuccess || !MAILWARP_DRIVER_DOES(cuDeviceGet, &hardware, card) ||
      !MAILWARP_DRIVER_DOES(cuDeviceGetDevResource, hardware, &all, CU_DEV_RESOURCE_TYPE_SM))
    return {};
  for (u32 wanted = most_sms; wanted != 0; --wanted) {  // The driver rounds up.
    CUdevResource part{};
    unsigned parts = 1;
    if (!MAILWARP_DRIVER_DOES(cuDevSmResourceSplitByCount, &part, &parts, &all, nullptr,
                              CU_DEV_SM_RESOURCE_SPLIT_IGNORE_SM_COSCHEDULING, wanted) ||
        parts != 1 || part.sm.smCount > most_sms)
      continue;
    CUdevResourceDesc description = nullptr;
    green_context made{nullptr, part.sm.smCount};
    const bool is_made = MAILWARP_DRIVER_DOES(cuDevResourceGenerateDesc, &description, &part, 1U) &&
                         MAILWARP_DRIVER_DOES(cuGreenCtxCreate, &made.handle, description, hardware,
                                              unsigned{CU_GREEN_CTX_DEFAULT_STREAM});
    return is_made ? made : green_context{};
  }
  return {};
}

/// They last as long as the process.
green_context green_context_for(int card, u32 most_sms) {
  static std::mutex mutex;
  static std::map<std::pair<int, u32>, green_context> made;
  const std::scoped_lock lock(mutex);
  const on_card scope(card);
  if (!made.contains({card, most_sms})) made[{card, most_sms}] = confine_to(card, most_sms);
  return made[{card, most_sms}];
}

/// Returns the batch that it was compiled for.
u32 load_kernel(const void* kernel, u32 capability) {
  cudaFuncAttributes built{};
  need(cudaFuncGetAttributes(&built, kernel),
       fmt::format("load the kernel (is {} in CMAKE_CUDA_ARCHITECTURES?)", capability).c_str());
  return batch_for(static_cast<u32>(built.ptxVersion));
}

}  // namespace

std::string identify_card(int card) {
  const cudaDeviceProp properties = properties_of(card);
  if (const int capability = properties.major * 10 + properties.minor;
      capability < 75 || properties.cooperativeLaunch == 0) {
    throw make_error(errc::unavailable, "{} is sm_{}; mailwarp needs sm_75 or later, with cooperative launches",
                     name_of_card(card, properties), capability);
  }
  return {static_cast<const char*>(properties.uuid.bytes), sizeof properties.uuid.bytes};
}

card_share share_card(int card, u32 spare_sms) {
  const u32 sms = attribute_of(card, cudaDevAttrMultiProcessorCount);
  if (spare_sms >= sms)
    reject("spare_sms is {}, and {} has only {} SMs", spare_sms, name_of_card(card, properties_of(card)), sms);
  const green_context part = spare_sms == 0 ? green_context{} : green_context_for(card, sms - spare_sms);
  return {part.handle != nullptr ? part.sms : sms - spare_sms, [card, part] {
            const on_card scope(card);
            cudaStream_t made = nullptr;
            if (part.handle == nullptr ||
                !MAILWARP_DRIVER_DOES(cuGreenCtxStreamCreate, &made, part.handle, unsigned{CU_STREAM_NON_BLOCKING}, 0))
              require(cudaStreamCreateWithFlags(&made, cudaStreamNonBlocking), "create a stream");
            return made;
          }};
}

device_traits fit_kernels(const program_kernels& kernels, int card, u32 sharers, u32 sms) {
  constexpr double nominal_kilohertz = 2e6;
  const on_card scope(card);
  const cudaDeviceProp properties = properties_of(card);
  const auto capability = static_cast<u32>(properties.major * 10 + properties.minor);
  device_traits traits{.name = name_of_card(card, properties),
                       .lanes = block_threads,
                       .batch_words = load_kernel(kernels.plain, capability),
                       .slice = std::chrono::milliseconds(25),
                       .spin = std::chrono::milliseconds(50)};
  if (load_kernel(mover_kernel(), capability) != traits.batch_words)
    throw error(errc::unavailable, "mailwarp and the program were compiled for different CMAKE_CUDA_ARCHITECTURES");
  traits.space_bytes =
      traits.batch_words == batch_for(75) ? sizeof(workspace<batch_for(75)>) : sizeof(workspace<batch_for(80)>);
  int per_sm = 2;
  for (const void* const each : {kernels.plain, kernels.probed, mover_kernel()}) {
    if (each == nullptr) continue;
    need(cudaFuncSetAttribute(each, cudaFuncAttributeMaxDynamicSharedMemorySize, static_cast<int>(traits.space_bytes)),
         "size shared memory");
    int fitting = 0;
    need(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&fitting, each, block_threads, traits.space_bytes),
         "size the grid");
    per_sm = std::min(per_sm, fitting);
  }
  const u32 blocks = static_cast<u32>(per_sm) * sms;
  const u32 for_copies = sharers > 1 ? (blocks + 15) / 16 : 0;  // A copy within one card runs on its SMs.
  constexpr u32 small_state = 8;
  traits.actors_for_racks = static_cast<u32>(properties.l2CacheSize) / small_state / std::max(blocks, 1U);
  traits.stations = std::max(1U, (blocks - for_copies) / sharers);
  traits.speed = attribute_of(card, cudaDevAttrClockRate) / nominal_kilohertz;
  return traits;
}

}  // namespace mailwarp::detail
