#include "text.hpp"

#include <array>
#include <boost/core/demangle.hpp>
#include <mailwarp/runtime/statistics.hpp>

#include "device.hpp"

namespace mailwarp {

std::string_view name_of(backend kind) {
  constexpr std::array<std::string_view, 4> names{"auto", "cpu", "cuda", "shuffled"};
  return names.at(static_cast<std::size_t>(kind));
}

std::string_view name_of(path way) {
  constexpr std::array<std::string_view, 4> names{"direct", "staged", "mpi", "nccl"};
  return names.at(static_cast<std::size_t>(way));
}

namespace detail {

std::string name_of(std::type_index type) {
  constexpr std::string_view noise = "(anonymous namespace)::";
  std::string name = boost::core::demangle(type.name());
  for (std::size_t at = name.find(noise); at != std::string::npos; at = name.find(noise)) name.erase(at, noise.size());
  return name;
}

std::string size_text(double bytes) {
  constexpr std::array units{"bytes", "KiB", "MiB", "GiB", "TiB", "PiB"};
  std::size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < units.size(); ++unit) bytes /= 1024;
  return fmt::format("{:.4g} {}", bytes, units.at(unit));
}

std::string last_cause() { return std::generic_category().message(errno); }

void throw_out_of_memory(const std::string& device_name, std::size_t wanted, std::size_t free) {
  if (wanted < free / 2) {
    throw make_error(errc::out_of_memory, "out of memory on {}: {} were refused, perhaps by a limit such as ulimit -v",
                     device_name, size_text(static_cast<double>(wanted)));
  }
  throw make_error(errc::out_of_memory, "out of memory on {}: {} wanted, {} free", device_name,
                   size_text(static_cast<double>(wanted)), size_text(static_cast<double>(free)));
}

}  // namespace detail
}  // namespace mailwarp
