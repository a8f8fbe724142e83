// Statistics, the profile and the trace tell what really ran.
#include <fstream>
#include <mailwarp/device/probe.hpp>
#include <map>
#include <nlohmann/json.hpp>

#include "actors/timed.hpp"
#include "actors/unruly.hpp"
#include "fixture.hpp"

namespace test {
namespace {

using nlohmann::json;

std::string without_id(const std::string& actor) { return actor.substr(0, actor.find(" (id")); }

/// Ends the trace, and reads it as a viewer would.
struct trace {
  struct run {
    json event;
    std::vector<std::size_t> causes;
  };

  explicit trace(mw::runtime& sys) {
    const scratch_folder folder;
    is_whole = sys.write_trace(folder / "trace.json");
    const json events = json::parse(std::ifstream(folder / "trace.json")).at("traceEvents");
    std::map<u64, std::size_t> senders;
    for (const json& each : events) {
      if (each["ph"] == "X") runs.push_back({each, {}});
      if (each["ph"] == "s") senders[each["id"]] = around(each);
      if (each["ph"] == "f") runs[around(each)].causes.push_back(senders.at(each["id"]));
    }
  }

  [[nodiscard]] std::size_t around(const json& point) const {
    const auto nanoseconds = [](const json& time) { return std::llround(time.get<double>() * 1000); };
    const auto found = std::ranges::find_if(runs, [&](const run& each) {
      const auto offset = nanoseconds(point["ts"]) - nanoseconds(each.event["ts"]);
      return each.event["tid"] == point["tid"] && offset >= 0 && offset < nanoseconds(each.event["dur"]);
    });
    REQUIRE(found != runs.end());
    return static_cast<std::size_t>(found - runs.begin());
  }

  /// "sender > receiver" for each run, sorted.
  [[nodiscard]] std::string story() const {
    std::vector<std::string> lines;
    for (const run& each : runs) {
      std::string& line = lines.emplace_back();
      for (const std::size_t cause : each.causes) line += without_id(runs[cause].event["args"]["actor"]) + " > ";
      line += without_id(each.event["args"]["actor"]) + "; ";
    }
    std::ranges::sort(lines);
    return std::accumulate(lines.begin(), lines.end(), std::string());
  }

  std::vector<run> runs;
  bool is_whole;
};

TEST_CASE("workers' and links' statistics add up, and their JSON says the same") {
  const auto sys = make_probed_system(usual_options());
  const auto last = mw::placement::on(sys->partitions() - 1, 0);
  const auto source = sys->spawn(flooder{}, {.where = mw::placement::on(0, 0)});
  sys->send(source, burst{sys->spawn(counter{}, {.where = last}), 0, 5000, 1});
  sys->wait_idle();
  const mw::statistics all = sys->statistics();
  const mw::worker_statistics& busy = all.partitions.back().by_worker.at(0);
  CHECK(busy.messages == (sys->partitions() == 1 ? 5001 : 5000));
  CHECK(busy.rounds >= 2);
  CHECK(busy.backlog_bytes == 0);
  CHECK(all.types.empty());
  for (const mw::route_statistics& route : all.routes) {
    u64 bytes = 0;
    for (const mw::link_statistics& link : route.links) bytes += link.bytes;
    CHECK(bytes == route.bytes);
    CHECK(bytes == (route.from == 0 && route.to + 1 == sys->partitions() ? 5000 * 16 : 0));
  }
  const json text = json::parse(mw::to_json(all));
  CHECK(text["messages"] == 5001);
  CHECK(text["partitions"].back()["by_worker"][0]["messages"] == busy.messages);
  CHECK(text["routes"].size() == all.routes.size());
}

TEST_CASE("a worker's backlog shows while it lasts") {
  const auto sys = make_probed_system(usual_options());
  sys->send_batch(sys->spawn(flooder{}, {.where = mw::placement::on(0, 0)}), std::vector(60'000, sleep_for{1'000'000}));
  wait_until([&] { return sys->statistics().partitions[0].by_worker[0].backlog_bytes > 500'000; });
  CHECK(sys->statistics().partitions[0].by_worker[0].backlog_bytes <= 60'000 * 16);
}

TEST_CASE("a profile counts each handler's messages and time, and finds the hottest actors") {
  const auto sys = make_probed_system(usual_options());
  const auto counters = sys->spawn_group(20'000, counter{});
  const auto sleeper = sys->spawn(flooder{}, {.where = mw::placement::on(0, 0)});
  sys->send(counters, add{1});
  sys->wait_idle();
  sys->start_profile();
  sys->send(counters, add{1});
  sys->send_batch(counters[777], std::vector(3000, add{1}));
  sys->send_batch(counters[5], std::vector(1000, add{1}));
  sys->send_batch(sleeper, std::vector(4, sleep_for{50'000'000}));
  CHECK(sys->ask(counters[9], total{}).get() == 2);
  sys->wait_idle();
  const mw::statistics all = sys->statistics();
  REQUIRE(all.types.size() == 2);
  const auto& slow = *std::ranges::find(all.types, "test::flooder", &mw::type_statistics::name);
  const auto& quick = *std::ranges::find(all.types, "test::counter", &mw::type_statistics::name);
  CHECK(slow.messages == 4);
  CHECK(slow.seconds >= 0.2);
  CHECK(all.types[0].seconds >= all.types[1].seconds);
  CHECK(quick.messages == 24'001);
  CHECK(std::ranges::find(quick.handlers, "test::add", &mw::handler_statistics::message)->messages == 24'000);
  CHECK(without_id(all.hottest.at(0).name) == "test::counter[777]");
  CHECK(all.hottest.at(0).messages == doctest::Approx(3001).epsilon(0.05));
  CHECK(without_id(all.hottest.at(1).name) == "test::counter[5]");
  CHECK(all.partitions[0].by_worker[0].lane_use > 0);
}

TEST_CASE("a trace joins each send to its handler, for the actors that were chosen") {
  const auto sys = make_probed_system(usual_options());
  const auto sums = sys->spawn_group(2, counter{}, {.where = mw::placement::cyclic()});
  const auto relays = sys->spawn_group(3, relay{}, {.where = mw::placement::cyclic()});
  sys->write(relays, std::vector<relay>{{relays[1]}, {sums[1]}, {sums[0]}});
  const auto record = [&] {
    sys->send(relays[0], add{1});
    sys->send(relays[2], add{1});
    sys->wait_idle();
    return trace(*sys);
  };
  sys->start_trace();
  const trace whole = record();
  CHECK(whole.is_whole);
  CHECK(whole.runs.at(0).event["name"] == "test::relay: test::add");
  CHECK(whole.story() ==
        "test::relay[0] > test::relay[1]; test::relay[0]; test::relay[1] > test::counter[1]; "
        "test::relay[2] > test::counter[0]; test::relay[2]; ");
  sys->start_trace("relay[0-1]", {});
  CHECK(record().story() == "test::relay[0] > test::relay[1]; test::relay[0]; ");
  sys->start_trace(sums[0]);
  CHECK(record().story() == "test::counter[0]; ");
  sys->start_trace({.from = 3'600'000'000'000});
  CHECK(record().runs.empty());
  sys->start_trace({.most_events = 1});
  CHECK_FALSE(record().is_whole);

  check_error(mw::errc::bad_argument, {"no trace"}, [&] { sys->write_trace("unused.json"); });
  check_error(mw::errc::bad_argument, {"nobody", "test::relay"}, [&] { sys->start_trace("nobody", {}); });
  check_error(mw::errc::bad_argument, {"relay[0-2]"}, [&] { sys->start_trace("relay[3]", {}); });
  check_error(mw::errc::bad_argument, {"before"}, [&] { sys->start_trace({.from = 5, .until = 5}); });
  sys->start_trace(sums);
  check_error(mw::errc::bad_file, {"/absent/trace.json"}, [&] { sys->write_trace("/absent/trace.json"); });
  CHECK(record().runs.size() == 2);
}

TEST_CASE("partitions count a trace's time from one moment, however long each takes to start it") {
  mw::options options = usual_options();
  options.partitions = std::max(options.partitions.value_or(2), 2 * mw::cluster::launched().size());
  const auto sys = make_probed_system(options);
  const auto sum = sys->spawn(counter{}, {.where = mw::placement::on(sys->partitions() - 1)});
  const auto passer = sys->spawn(relay{sum}, {.where = mw::placement::on(0)});
  sys->start_trace({.most_events = 2'000'000});
  sys->send(passer, add{1});
  sys->wait_idle();
  CHECK(trace(*sys).story() == "test::relay > test::counter; test::relay; ");
}

TEST_CASE("a simulation's trace is cut by ticks") {
  const auto sim = make_probed_simulation({.lookahead = 5}, usual_options());
  sim->start_trace({.from = 20, .until = 50});
  sim->send(sim->spawn(clerk{}), countdown{100, 10});
  sim->run();
  const trace cut(*sim);
  REQUIRE(cut.runs.size() == 3);
  CHECK(cut.runs[0].event["args"]["tick"] == 20);
  CHECK(cut.runs[2].event["args"]["tick"] == 40);
  CHECK(cut.runs[2].causes == std::vector<std::size_t>{1});
}

}  // namespace
}  // namespace test
