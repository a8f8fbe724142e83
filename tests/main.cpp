// Usage: tests [--backend=cpu|shuffled|cuda] [--partitions=N] [--workers=N] [--staged] [--expect-nccl]
//              [--restless] [--reserve] [doctest's options]
// Under mpirun, rank 0 runs the tests on systems that span all ranks.
#define DOCTEST_CONFIG_IMPLEMENT
#include <iostream>

#include "fixture.hpp"

namespace test {
namespace {

mw::options chosen{.backend = mw::backend::cpu};
bool expects_nccl = false;

void choose(std::string_view argument) {
  const auto number = [&] {
    return static_cast<u32>(std::stoul(std::string(argument.substr(argument.find('=') + 1))));
  };
  if (argument == "--backend=shuffled") chosen.backend = mw::backend::shuffled;
  if (argument == "--backend=cuda") chosen.backend = mw::backend::cuda;
  if (argument.starts_with("--partitions=")) chosen.partitions = number();
  if (argument.starts_with("--workers=")) chosen.workers = number();
  if (argument == "--staged") chosen.testing.drop_peer_copies = true;
  if (argument == "--restless") chosen.testing.balance_interval = 300us;
  if (argument == "--reserve") chosen.testing.reserve_bytes = std::size_t{1} << 29;  // For compute-sanitizer.
  expects_nccl |= argument == "--expect-nccl";
}

void check_cards() {
  for (const mw::route_statistics& each : make_lane_system({.backend = mw::backend::cuda})->statistics().routes) {
    if (expects_nccl && each.way != mw::path::nccl) throw mw::error(mw::errc::partition_fault, each.reason);
  }
}

}  // namespace

mw::options usual_options() { return chosen; }

mw::options tiny_options() {
  mw::options options = chosen;
  options.workers = options.workers.value_or(3);
  options.testing.page_words = 32;
  options.testing.spare_pages = 2;
  options.testing.ring_words = 256;
  options.testing.slice = 2ms;
  options.testing.idle_spell = 50us;
  return options;
}

mw::options other_options() {
  return {.backend = chosen.backend == mw::backend::cpu ? mw::backend::shuffled : mw::backend::cpu,
          .partitions = chosen.partitions == 2U ? 1 : 2,
          .workers = chosen.workers == 3U ? 1 : 3};
}

mw::options watchful_options(u32 partitions, u32 workers) {
  mw::options options = usual_options();
  options.partitions = partitions;
  options.workers = workers;
  options.testing.balance_interval = 20ms;
  return options;
}

mw::options unmoving(mw::options options) {
  options.rebalance = false;
  return options;
}

std::string check_error(mw::errc code, std::initializer_list<std::string_view> parts,
                        const std::function<void()>& action) {
  try {
    action();
    FAIL_CHECK("nothing was thrown");
    return {};
  } catch (const mw::error& thrown) {
    std::string text = thrown.what();
    INFO(text);
    CHECK(thrown.code() == code);
    for (const std::string_view part : parts) CHECK_MESSAGE(text.find(part) != std::string::npos, std::string(part));
    return text;
  }
}

void wait_until(const std::function<bool()>& condition) {
  for (const auto deadline = std::chrono::steady_clock::now() + 30s; !condition(); std::this_thread::sleep_for(2ms))
    REQUIRE(std::chrono::steady_clock::now() < deadline);
}

scratch_folder::scratch_folder() { REQUIRE(mkdtemp(path_.data()) != nullptr); }

}  // namespace test

int main(int count, char** arguments) {
  constexpr int skipped = 77;
  for (const char* const argument : std::span(arguments, static_cast<std::size_t>(count))) test::choose(argument);
  try {
    if (const auto ranks = mailwarp::cluster::launched(); ranks.rank() != 0) {
      ranks.serve();
      return 0;
    }
    if (test::on_gpu()) test::check_cards();
  } catch (const mailwarp::error& failure) {
    std::cout << "Skipped: " << failure.what() << '\n';
    return failure.code() == mailwarp::errc::unavailable ? skipped : 1;
  }
  doctest::Context context(count, arguments);
  if (!test::on_gpu()) context.addFilter("test-suite-exclude", "gpu");
  return context.run();
}
