#include "files.hpp"

#include <fmt/core.h>

#include <cstring>
#include <filesystem>

namespace samples {

std::ifstream open_to_read(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file || std::filesystem::is_directory(path))
    throw std::runtime_error(fmt::format("cannot read {}: {}", path, std::strerror(file ? EISDIR : errno)));
  return file;
}

void write_file(const std::string& path, const std::function<void(std::ostream&)>& fill) {
  std::ofstream file(path, std::ios::binary);
  if (file) fill(file);
  if (!file.flush()) throw std::runtime_error(fmt::format("cannot write {}: {}", path, std::strerror(errno)));
}

}  // namespace samples
