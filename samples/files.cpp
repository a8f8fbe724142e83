#include "files.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>

namespace samples {

std::ifstream open_to_read(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file || std::filesystem::is_directory(path))
    throw std::runtime_error(fmt::format("cannot read {}: {}", path, std::strerror(file ? EISDIR : errno)));
  return file;
}

void check_writable(const std::string& path) {
  const std::filesystem::path whole = std::filesystem::absolute(path);
  if (!std::filesystem::is_directory(whole.parent_path()))
    throw std::invalid_argument(fmt::format("cannot write {}: its folder does not exist", path));
  const bool is_folder = std::filesystem::is_directory(whole);
  if (is_folder || access((std::filesystem::exists(whole) ? whole : whole.parent_path()).c_str(), W_OK) != 0)
    throw std::invalid_argument(fmt::format("cannot write {}: {}", path, std::strerror(is_folder ? EISDIR : errno)));
}

bool is_same_file(const std::string& one, const std::string& other) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  if (fs::exists(one, ignored)) return fs::is_regular_file(one, ignored) && fs::equivalent(one, other, ignored);
  return fs::weakly_canonical(fs::absolute(one), ignored) == fs::weakly_canonical(fs::absolute(other), ignored);
}

void write_file(const std::string& path, const std::function<void(std::ostream&)>& fill) {
  std::ofstream file(path, std::ios::binary);
  if (file) fill(file);
  if (!file.flush()) throw std::runtime_error(fmt::format("cannot write {}: {}", path, std::strerror(errno)));
}

scratch_file::scratch_file() : path_(std::filesystem::temp_directory_path() / "mailwarp-XXXXXX") {
  const int made = mkstemp(path_.data());
  if (made < 0) throw std::runtime_error(fmt::format("cannot write {}: {}", path_, std::strerror(errno)));
  close(made);
}

scratch_file::~scratch_file() { unlink(path_.c_str()); }

}  // namespace samples
