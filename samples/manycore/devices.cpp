#include "manycore/devices.hpp"

#include <fmt/core.h>

namespace samples::manycore {

void console::serve() {
  for (const auto& [time, part] : port_.drain()) take(part);
}

void console::take(const text& part) {
  std::string& line = open_lines_[part.from];
  for (const char letter : std::string_view(part.bytes, part.size))
    letter == '\n' ? emit(part.from, std::exchange(line, {})) : line.push_back(letter);
}

std::vector<text> console::open_lines() const {
  std::vector<text> parts;
  for (const auto& [core, line] : open_lines_) {
    for (std::size_t done = 0; done < line.size(); done += parts.back().size) {
      text& part = parts.emplace_back(text{core, 0, {}});
      part.size = static_cast<u32>(line.copy(part.bytes, sizeof part.bytes, done));
    }
  }
  return parts;
}

void console::restore(std::span<const text> open_lines, const std::string& kept) {
  if (!prints_) kept_ = kept;
  for (const text& part : open_lines) take(part);
}

std::string console::close() {
  for (const auto& [core, line] : std::exchange(open_lines_, {})) {
    if (!line.empty()) emit(core, line);
  }
  return std::move(kept_);
}

void console::emit(u32 core, const std::string& line) {
  const std::string whole = (names_cores_ ? fmt::format("[{}] ", core) : "") + line + '\n';
  if (prints_) {
    static_cast<void>(std::fwrite(whole.data(), 1, whole.size(), stdout));
  } else {
    kept_ += whole;
  }
}

void accumulator::serve(const board& machine, const mw::group<core>& cores) {
  for (const auto& [time, request] : port_.drain()) {
    sim_.send_at(time + service_time + machine.delay(request.from, MC_DEVICE), cores[request.from],
                 mail{MC_DEVICE, std::exchange(total_, total_ + request.value)});
  }
}

}  // namespace samples::manycore
