#include "storage.hpp"

namespace mailwarp::detail {

std::byte* arena::take(std::size_t bytes, std::size_t alignment) {
  constexpr std::size_t chunk = std::size_t{1} << 21;
  if (!has_room(bytes, alignment)) {
    const bool alone = bytes > chunk / 8;
    // A spare byte keeps records apart from the next allocation's, since one copy must not span two.
    buffer added = device_.allocate(alone ? bytes + 1 : chunk);
    std::byte* const start = added.get();
    buffers_[address_of(start)] = std::move(added);
    bytes_ += alone ? bytes : chunk;
    if (alone) return start;
    next_ = start;
    left_ = chunk;
  }
  auto* const taken = static_cast<std::byte*>(std::align(alignment, bytes, next_, left_));
  next_ = taken + bytes;
  left_ -= bytes;
  return taken;
}

void arena::untake(const std::byte* taken, std::size_t bytes) {
  if (next_ != taken + bytes && buffers_.erase(address_of(taken)) != 0) bytes_ -= bytes;
}

void arena::release() {
  buffers_.clear();
  next_ = nullptr;
  left_ = bytes_ = 0;
}

void arena::for_each_cluster(std::span<piece> pieces, const std::function<void(std::span<const piece>)>& use) const {
  constexpr u64 reach = 1 << 16;  // Copying this much takes as long as starting a copy.
  constexpr u64 most = 1 << 24;
  std::ranges::sort(pieces, {}, &piece::address);
  for (auto first = pieces.begin(), end = first; first != pieces.end(); first = end) {
    const auto next_buffer = buffers_.upper_bound(first->address);
    const u64 limit = std::min(next_buffer != buffers_.end() ? next_buffer->first : never, first->address + most);
    const auto joins = [&](const piece& last, const piece& next) {
      return next.end() <= limit && next.end() - last.address <= reach && next.end() >= last.end();
    };
    for (++end; end != pieces.end() && joins(end[-1], *end);) ++end;
    use({first, end});
  }
}

void arena::get_all(std::vector<piece> pieces) const {
  std::vector<std::byte> span;
  for_each_cluster(pieces, [&](std::span<const piece> cluster) {
    const u64 start = cluster[0].address;
    if (cluster.size() == 1) return device_.get(cluster[0].on_host, start, cluster[0].shape);
    span.resize(cluster.back().end() - start);
    device_.get(span.data(), start, {span.size()});
    for (const auto& [address, shape, on_host] : cluster)
      copy_rows(on_host, &span[address - start], {shape.width, shape.count, shape.width, shape.stride});
  });
}

void arena::put_all(std::vector<piece> pieces) const {
  std::vector<std::byte> span;
  for_each_cluster(pieces, [&](std::span<const piece> cluster) {
    const u64 start = cluster[0].address;
    if (cluster.size() == 1) return device_.put(start, cluster[0].on_host, cluster[0].shape);
    span.resize(cluster.back().end() - start);
    device_.get(span.data(), start, {span.size()});
    for (const auto& [address, shape, on_host] : cluster)
      copy_rows(&span[address - start], on_host, {shape.width, shape.count, shape.stride, shape.width});
    device_.put(start, span.data(), {span.size()});
  });
}

void scattered_bytes::add(const arena& home, u64 address, std::size_t bytes) {
  if (bytes == 0) return;
  left_ += bytes;
  if (stretches_.empty() || stretches_.back().home != &home ||
      stretches_.back().address + stretches_.back().bytes != address)
    stretches_.push_back({&home, address, 0});
  stretches_.back().bytes += bytes;
}

std::map<const arena*, std::vector<piece>> scattered_bytes::take(std::span<std::byte> part) {
  std::map<const arena*, std::vector<piece>> pieces;
  for (left_ -= part.size(); !part.empty();) {
    stretch& first = stretches_.front();
    const std::size_t bytes = std::min(first.bytes, part.size());
    pieces[first.home].push_back({first.address, {bytes}, part.data()});
    part = part.subspan(bytes);
    first.address += bytes;
    first.bytes -= bytes;
    if (first.bytes == 0) stretches_.pop_front();
  }
  return pieces;
}

void scattered_bytes::read_all(const std::function<void(std::span<std::byte>)>& use) {
  constexpr std::size_t most = std::size_t{1} << 22;
  for (std::vector<std::byte> part; left_ != 0; use(part)) {
    part.resize(std::min(left_, most));
    for (auto& [home, pieces] : take(part)) home->get_all(std::move(pieces));
  }
}

void scattered_bytes::write(std::span<std::byte> part) {
  for (auto& [home, pieces] : take(part)) home->put_all(std::move(pieces));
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

void pending_writes::apply(const arena& to) {
  std::vector<piece> pieces;
  pieces.reserve(runs_.size());
  for (run& each : runs_)
    pieces.push_back({each.address, {each.width, each.data.size() / each.width, each.stride}, each.data.data()});
  to.put_all(std::move(pieces));
  *this = {};
}

}  // namespace mailwarp::detail
