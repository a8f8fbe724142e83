#include <nvtx3/nvToolsExt.h>

#include "../host_range.hpp"

namespace mailwarp::detail {
namespace {

nvtxDomainHandle_t own_domain() {
  static auto* const domain = nvtxDomainCreateA("mailwarp");
  return domain;
}

}  // namespace

host_range::host_range(const char* name) {
  nvtxEventAttributes_t event{};
  event.version = NVTX_VERSION;
  event.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE;
  event.messageType = NVTX_MESSAGE_TYPE_ASCII;
  event.message.ascii = name;
  nvtxDomainRangePushEx(own_domain(), &event);
}

host_range::~host_range() { nvtxDomainRangePop(own_domain()); }

}  // namespace mailwarp::detail
