// A checkpoint as a file: a mark and a version, and then blocks, each behind its size and a checksum.
//
// A block's checksum goes on from the one before, so that blocks cannot be swapped, and an empty block ends the file.
#pragma once

#include <cstdio>
#include <filesystem>
#include <mailwarp/runtime/error.hpp>
#include <memory>
#include <span>
#include <vector>

namespace mailwarp::detail {

struct file_closer {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};

/// Writes beside the file, and takes its place only in `commit`. Its functions throw `errc::bad_file`.
class block_writer {
 public:
  explicit block_writer(const std::string& path);
  block_writer(const block_writer&) = delete;
  block_writer& operator=(const block_writer&) = delete;
  ~block_writer();

  /// Of at least one byte.
  void put(std::span<const std::byte> block);
  void commit();

 private:
  void require(bool has_worked) const;
  void write(std::span<const std::byte> bytes);

  std::string name_;
  std::filesystem::path target_;
  std::filesystem::path draft_;  // Empty once there is none to remove.
  std::unique_ptr<std::FILE, file_closer> file_;
  u64 checksum_ = 0;
};

/// A copy reads on from the same place by itself. Its functions throw `errc::bad_file`.
class block_reader {
 public:
  explicit block_reader(const std::string& path);

  /// Returns false at the end. The block is checked first.
  bool take(std::vector<std::byte>& block);
  [[nodiscard]] u64 bytes_left() const { return size_ - offset_; }

  [[nodiscard]] const std::string& name() const { return name_; }
  /// Throws that the file is damaged, unless `holds`.
  void expect(bool holds, const char* otherwise) const;

 private:
  void read(std::span<std::byte> into);

  std::string name_;
  std::shared_ptr<std::FILE> file_;
  u64 size_ = 0;
  u64 offset_ = 0;
  u64 checksum_ = 0;
};

}  // namespace mailwarp::detail
