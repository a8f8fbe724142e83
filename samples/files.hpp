// Files that the user names. These functions throw an error that names the file and the cause.
#pragma once

#include <fstream>
#include <functional>
#include <string>

namespace samples {

[[nodiscard]] std::ifstream open_to_read(const std::string& path);
/// Ahead of a long run whose result is to go there.
void check_writable(const std::string& path);
/// Whether writing one would replace the other. Either may be yet to come.
[[nodiscard]] bool is_same_file(const std::string& one, const std::string& other);
void write_file(const std::string& path, const std::function<void(std::ostream&)>& fill);

/// A new, empty file in the temporary folder, for as long as this lives.
class scratch_file {
 public:
  scratch_file();
  scratch_file(const scratch_file&) = delete;
  scratch_file& operator=(const scratch_file&) = delete;
  ~scratch_file();

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace samples
