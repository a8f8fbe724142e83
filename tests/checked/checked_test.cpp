// Usage: checked_test cpu|shuffled|cuda memory|shared
// A build with checks allows the last element of a view, and refuses the next by name.
#include <iostream>
#include <mailwarp/mailwarp.hpp>

namespace mw = mailwarp;

namespace test {

struct peek {
  using reply = int;
  mw::u32 index;
  bool is_shared;
};

struct shelf {
  using accepts = mw::messages<peek>;
  mw::shared<int> table;

  MAILWARP_FN int on(auto& cx, peek m) const {
    return m.is_shared ? mw::read(cx, table)[m.index] : mw::memory<int>(cx).slice(2, 3)[m.index] + 9;
  }
};

/// As it must in a build without probes.
bool refuses_profile(mw::runtime& sys) try {
  sys.start_profile();
  return false;
} catch (const mw::error& failure) {
  return std::string_view(failure.what()).find("MAILWARP_NO_PROBES") != std::string_view::npos;
}

}  // namespace test

int main(int count, char** arguments) try {
  if (count != 3) return 2;
  const std::string_view backend = arguments[1];
  const bool is_shared = std::string_view(arguments[2]) == "shared";
  mw::system<test::shelf> sys({.backend = backend == "cuda"  ? mw::backend::cuda
                                          : backend == "cpu" ? mw::backend::cpu
                                                             : mw::backend::shuffled});
  const auto shelves = sys.spawn_group(8, test::shelf{sys.share(std::array{7, 8, 9})}, {.memory = 64});
  if (!test::refuses_profile(sys)) return 1;
  if (sys.ask(shelves[5], test::peek{2, is_shared}).get() != 9) return 1;
  sys.ask(shelves[5], test::peek{3, is_shared}).get();
  std::cout << "nothing was refused\n";
  return 1;
} catch (const mw::error& failure) {
  constexpr int skipped = 77;
  const bool has_no_gpu = failure.code() == mw::errc::unavailable;
  const std::string_view text = failure.what();
  std::cout << (has_no_gpu ? "Skipped: " : "") << text << '\n';
  const auto says = [&](std::string_view part) { return text.find(part) != std::string_view::npos; };
  if (has_no_gpu) return skipped;
  return says("test::shelf[5]") && says("test::peek") && says("index 3 is out of range for a view of 3") ? 0 : 1;
}
