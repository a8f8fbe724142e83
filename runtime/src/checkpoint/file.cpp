#include "file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <bit>
#include <cstring>
#include <random>

#include "../text.hpp"

namespace mailwarp::detail {
namespace {

namespace fs = std::filesystem;

static_assert(std::endian::native == std::endian::little && sizeof(std::size_t) == 8, "as checkpoints are");

struct file_start {
  std::array<char, 12> mark{'m', 'a', 'i', 'l', 'w', 'a', 'r', 'p', '\r', '\n', '\x1a', '\n'};
  u32 version = 1;
};

struct block_start {
  u64 size = 0;
  u64 checksum = 0;
};

template <class T>
std::span<std::byte> bytes_in(T& value) {
  return std::as_writable_bytes(std::span(&value, 1));
}

/// Each step is one-to-one in its lane and in its word, so damage within any one word always shows. The lanes are
/// independent, which makes it several times as fast as a disk.
u64 checksum_after(u64 earlier, std::span<const std::byte> bytes) {
  using row = std::array<u64, 8>;
  row lanes{};
  const auto absorb = [&lanes](const std::byte* from, std::size_t size) {
    row words{};
    std::memcpy(words.data(), from, size);
    for (std::size_t i = 0; i < lanes.size(); ++i)
      lanes[i] = std::rotl((lanes[i] + words[i]) * 0x9e3779b97f4a7c15U, 29) * 5 + 1;
  };
  const std::size_t whole = bytes.size() - bytes.size() % sizeof(row);
  for (std::size_t at = 0; at < whole; at += sizeof(row)) absorb(&bytes[at], sizeof(row));
  if (whole != bytes.size()) absorb(&bytes[whole], bytes.size() - whole);
  u64 sum = scatter_bits(earlier + bytes.size() + 1);
  for (const u64 lane : lanes) sum = scatter_bits(sum + lane);
  return sum;
}

}  // namespace

block_writer::block_writer(const std::string& path) : name_(path) {
  std::error_code unknown;
  target_ = fs::weakly_canonical(fs::absolute(path, unknown), unknown);  // So that a link stays one.
  const fs::file_status old = fs::status(target_, unknown);
  if (path.empty() || (fs::exists(old) && !fs::is_regular_file(old)))
    throw make_error(errc::bad_file, "cannot save to '{}': it is not the name of a regular file", name_);
  require(!fs::exists(old) || access(target_.c_str(), W_OK) == 0);
  const fs::path draft = target_.parent_path() / fmt::format("mailwarp-{:08x}.part", std::random_device{}());
  file_.reset(std::fopen(draft.c_str(), "wbxe"));
  require(file_ != nullptr);
  draft_ = draft;
  if (fs::exists(old)) fs::permissions(draft_, old.permissions(), unknown);
  file_start start;
  write(bytes_in(start));
}

block_writer::~block_writer() {
  std::error_code ignored;
  if (!draft_.empty()) fs::remove(draft_, ignored);
}

void block_writer::require(bool has_worked) const {
  if (!has_worked) throw make_error(errc::bad_file, "cannot save to '{}': {}", name_, last_cause());
}

void block_writer::write(std::span<const std::byte> bytes) {
  require(bytes.empty() || std::fwrite(bytes.data(), bytes.size(), 1, file_.get()) == 1);
}

void block_writer::put(std::span<const std::byte> block) {
  block_start start{block.size(), checksum_ = checksum_after(checksum_, block)};
  write(bytes_in(start));
  write(block);
}

void block_writer::commit() {
  put({});
  require(std::fflush(file_.get()) == 0 && fsync(fileno(file_.get())) == 0 && std::fclose(file_.release()) == 0);
  require(std::rename(draft_.c_str(), target_.c_str()) == 0);
  draft_.clear();
  // If the folder cannot be synchronized, a power cut may bring the old file back, whole.
  file_.reset(std::fopen(target_.parent_path().c_str(), "re"));
  if (file_) fsync(fileno(file_.get()));
}

block_reader::block_reader(const std::string& path) : name_(path) {
  std::error_code unknown;
  if (fs::exists(path, unknown) && !fs::is_regular_file(path, unknown))
    throw make_error(errc::bad_file, "cannot read '{}': it is not a regular file", name_);
  file_ = std::unique_ptr<std::FILE, file_closer>(std::fopen(path.c_str(), "rbe"));
  struct stat facts{};
  if (!file_ || fstat(fileno(file_.get()), &facts) != 0)
    throw make_error(errc::bad_file, "cannot read '{}': {}", name_, last_cause());
  size_ = static_cast<u64>(facts.st_size);
  const file_start own;
  file_start found{{}, 0};
  if (size_ >= sizeof found) read(bytes_in(found));
  if (found.mark != own.mark) throw make_error(errc::bad_file, "'{}' is not a mailwarp checkpoint", name_);
  if (found.version != own.version) {
    throw make_error(errc::bad_file, "'{}' is a checkpoint of format version {}, and this mailwarp reads version {}",
                     name_, found.version, own.version);
  }
}

void block_reader::expect(bool holds, const char* otherwise) const {
  if (!holds) throw make_error(errc::bad_file, "the checkpoint '{}' is damaged: {}", name_, otherwise);
}

void block_reader::read(std::span<std::byte> into) {
  while (!into.empty()) {
    const ssize_t got = pread(fileno(file_.get()), into.data(), into.size(), static_cast<off_t>(offset_));
    if (got < 0 && errno == EINTR) continue;
    if (got < 0) throw make_error(errc::bad_file, "cannot read '{}': {}", name_, last_cause());
    expect(got != 0 && static_cast<u64>(got) <= bytes_left(), "it is cut short");
    offset_ += static_cast<u64>(got);
    into = into.subspan(static_cast<std::size_t>(got));
  }
}

bool block_reader::take(std::vector<std::byte>& block) {
  block_start start;
  read(bytes_in(start));
  expect(start.size <= bytes_left(), "it is cut short");
  block.resize(start.size);
  read(block);
  checksum_ = checksum_after(checksum_, block);
  expect(checksum_ == start.checksum, "a checksum does not match");
  expect(!block.empty() || bytes_left() == 0, "it goes on after its end");
  return !block.empty();
}

}  // namespace mailwarp::detail
