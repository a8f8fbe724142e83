// Stands in for nccl_fabric.cpp in a build without NCCL.
#include <mailwarp/runtime/error.hpp>

#include "../fabric.hpp"

namespace mailwarp::detail {
namespace {

[[noreturn]] void refuse() { throw error(errc::unavailable, "mailwarp was built without NCCL"); }

}  // namespace

std::vector<std::byte> new_nccl_key() { refuse(); }

std::unique_ptr<fabric> join_nccl(std::span<const std::byte> /*key*/, int /*card*/, u32 /*partition*/,
                                  u32 /*partitions*/, duration /*timeout*/) {
  refuse();
}

}  // namespace mailwarp::detail
