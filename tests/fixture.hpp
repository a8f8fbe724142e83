// One suite runs on every back end and partition count, which come from the command line.
#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <filesystem>
#include <mailwarp/runtime.hpp>
#include <utility>

#include "systems.hpp"

namespace test {

using namespace std::chrono_literals;

/// The back end and partitions under test.
[[nodiscard]] mw::options usual_options();
/// The same, with pages, pools, rings and slices so small that every rare path is common.
[[nodiscard]] mw::options tiny_options();
/// Another back end, and other numbers of partitions and workers, than the usual ones.
[[nodiscard]] mw::options other_options();
/// The usual ones, but with a rebalancer that looks often.
[[nodiscard]] mw::options watchful_options(u32 partitions, u32 workers);
/// For a test of where actors are, or one that stalls a link: the rebalancer may move them at any time otherwise.
[[nodiscard]] mw::options unmoving(mw::options options);

[[nodiscard]] inline bool on_gpu() { return usual_options().backend == mw::backend::cuda; }

/// Checks that `action` throws an `mw::error` with this code, whose text holds each of `parts`. Returns the text.
std::string check_error(mw::errc code, std::initializer_list<std::string_view> parts,
                        const std::function<void()>& action);

/// Requires that it comes true within half a minute.
void wait_until(const std::function<bool()>& condition);

/// A new folder, for as long as this lives.
class scratch_folder {
 public:
  scratch_folder();
  scratch_folder(const scratch_folder&) = delete;
  scratch_folder& operator=(const scratch_folder&) = delete;
  ~scratch_folder() { std::filesystem::remove_all(path_); }

  [[nodiscard]] std::string operator/(const char* name) const { return path_ + '/' + name; }

 private:
  std::string path_ = std::filesystem::temp_directory_path() / "mailwarp-test-XXXXXX";
};

}  // namespace test
