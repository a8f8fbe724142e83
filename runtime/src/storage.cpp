#include "storage.hpp"

namespace mailwarp::detail {

std::byte* arena::take(std::size_t bytes, std::size_t alignment) {
  constexpr std::size_t chunk = std::size_t{1} << 21;
  if (!has_room(bytes, alignment)) {
    const bool alone = bytes > chunk / 8;
    // A spare byte keeps records apart from the next allocation's, since one copy must not span two.
    buffers_.push_back(device_.allocate(alone ? bytes + 1 : chunk));
    bytes_ += alone ? bytes : chunk;
    if (alone) return buffers_.back().get();
    next_ = buffers_.back().get();
    left_ = chunk;
  }
  auto* const taken = static_cast<std::byte*>(std::align(alignment, bytes, next_, left_));
  next_ = taken + bytes;
  left_ -= bytes;
  return taken;
}

void arena::untake(const std::byte* taken, std::size_t bytes) {
  if (buffers_.back().get() != taken || next_ == taken + bytes) return;
  buffers_.pop_back();
  bytes_ -= bytes;
}

void arena::release() {
  buffers_.clear();
  next_ = nullptr;
  left_ = bytes_ = 0;
}

void pending_writes::add(u64 address, const std::byte* from, const rows& shape) {
  const auto continues = [&](std::size_t i) {
    return i < runs_.size() && runs_[i].end == address && runs_[i].width == shape.width &&
           runs_[i].stride == shape.to_stride;
  };
  if (!continues(current_)) {
    if (!runs_.empty()) earlier_by_end_[runs_[current_].end] = current_;
    const auto earlier = earlier_by_end_.extract(address);
    current_ = earlier && continues(earlier.mapped()) ? earlier.mapped() : runs_.size();
    if (current_ == runs_.size()) runs_.push_back({address, shape.width, shape.to_stride, {}});
  }
  run& last = runs_[current_];
  const std::size_t size = shape.width * shape.count;
  last.data.resize(last.data.size() + size);
  copy_rows(last.data.data() + last.data.size() - size, from,
            {shape.width, shape.count, shape.width, shape.from_stride});
  last.end += shape.to_stride * shape.count;
  bytes_ += size;
}

void pending_writes::apply(memory& to) {
  for (const run& each : runs_)
    to.put(each.address, each.data.data(), {each.width, each.data.size() / each.width, each.stride});
  *this = {};
}

}  // namespace mailwarp::detail
