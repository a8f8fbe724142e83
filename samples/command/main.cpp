// The `mailwarp` command.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>

#include "command/interrupt.hpp"
#include "command/output.hpp"
#include "files.hpp"
#include "functors/functors.hpp"
#include "graph/graph.hpp"
#include "manycore/manycore.hpp"
#include "phold/phold.hpp"
#include "ring_buffers/ring_buffers.hpp"
#include "savina/savina.hpp"
#include "skynet/skynet.hpp"
#include "stress/stress.hpp"
#include "tokens/tokens.hpp"

namespace samples {
namespace {

/// Plain decimal only: CLI11 by itself reads 010 as 8, and -1 as the largest unsigned number.
CLI::Validator whole_number(u64 least, u64 most) {
  const std::string range = "a whole number from " + std::to_string(least) + " to " + std::to_string(most);
  return {[=](std::string& text) -> std::string {
            u64 value = 0;
            const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), value);
            if (failure != std::errc{} || end != text.data() + text.size() || value < least || value > most)
              return "'" + text + "' is not " + range;
            text = std::to_string(value);
            return {};
          },
          ""};
}

/// "4096", "64K", "1MiB": the units are powers of 1,024.
CLI::Validator byte_size(u64 least, u64 most) {
  return {[=](std::string& text) -> std::string {
            u64 value = 0;
            const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), value);
            const std::string unit = CLI::detail::to_lower(CLI::detail::trim_copy(end));
            const std::size_t power = unit.empty() ? 0 : std::string_view("bkmg").find(unit[0]);
            const bool is_unit =
                power == 0 ? unit.size() <= 1
                           : power < 4 && (unit.size() == 1 || unit.substr(1) == "b" || unit.substr(1) == "ib");
            if (failure != std::errc{} || !is_unit || value > most >> 10 * power || value << 10 * power < least)
              return fmt::format("'{}' is not a size, such as 64K, from {} to {} bytes", text, least, most);
            text = std::to_string(value << 10 * power);
            return {};
          },
          ""};
}

template <class T>
CLI::Option* add_number(CLI::App& to, const std::string& name, T& value, const std::string& help, u64 least = 1,
                        u64 most = ~u32{0}) {
  return to.add_option(name, value, help)->transform(whole_number(least, most))->type_name("N");
}

CLI::Option* add_file(CLI::App& to, const std::string& name, std::string& path, const std::string& help) {
  return to.add_option(name, path, help)->type_name("FILE")->check([](const std::string& text) {
    return text.empty() ? "the file's name is empty" : "";
  });
}

class command {
 public:
  command() {
    app_.set_version_flag("--version", MAILWARP_VERSION);
    app_.option_defaults()->always_capture_default();
    app_.require_subcommand(0, 1)->fallthrough();
    app_.add_option("--backend", backend_, "Where the actors run")->check(CLI::IsMember({"auto", "cpu", "cuda"}));
    add_number(app_, "--partitions", common_.system.partitions, "Of all ranks. Default: one per card");
    add_number(app_, "--workers", common_.system.workers, "Per partition. Default: as many as fit");
    add_number(app_, "--seed", common_.seed, "Of the sample's random choices", 0, ~u64{0});
    app_.add_flag("--json", as_json_, "Print one JSON object");
    add_samples();
    add_simulations();
    for (CLI::App* const sample : app_.get_subcommands({})) add_observation(*sample);
    add_number(add_sample("stress", "Random systems that check the runtime's promises", stress_), "--seconds",
               stress_.seconds, "Start new systems for this long. With 0, run the one of --seed", 0);
    add_bench();
    add_action("devices", "List the partitions, and the path between each two", [this] {
      const auto sys = functors::make_system(common_.system);
      print_devices(sys->description(), sys->statistics(), as_json_);
      return true;
    });
  }

  int run(int count, char** arguments) {
    try {
      if (const auto ranks = mw::cluster::launched(); ranks.rank() != 0) {
        ranks.serve();
        return 0;
      }
      app_.parse(count, arguments);
      if (!action_) throw CLI::RequiredError("A sample's name");
      common_.system.backend = backend_ == "cpu"    ? mw::backend::cpu
                               : backend_ == "cuda" ? mw::backend::cuda
                                                    : mw::backend::automatic;
      common_.may_print = !as_json_;
      common_.watch.title = "mailwarp";
      for (int i = 1; i < count; ++i) common_.watch.title += std::string(" ") + arguments[i];
      check_outputs();
      catch_interrupts(as_json_, !common_.save.empty());
      return action_() ? 0 : 1;
    } catch (const interruption& stop) {
      print_error(stop.what(), as_json_);
      static_cast<void>(std::fflush(stdout));
      end_as_interrupted();
    } catch (const CLI::Success& help) {
      return app_.exit(help);
    } catch (const CLI::ParseError& failure) {
      print_error(std::string(failure.what()) + " (see mailwarp --help)",
                  std::count(arguments, arguments + count, std::string_view("--json")) != 0);
    } catch (const std::exception& failure) {
      print_error(failure.what(), as_json_);
    }
    return 2;
  }

 private:
  CLI::App& add_action(const std::string& name, const std::string& help, const std::function<bool()>& action) {
    CLI::App& added = *app_.add_subcommand(name, help);
    added.footer("Also: --backend auto|cpu|cuda, --partitions N, --workers N, --seed N, --json");
    return *added.callback([this, action] { action_ = action; });
  }

  template <class Job>
  CLI::App& add_sample(const std::string& name, const std::string& help, const Job& job) {
    return add_action(name, help, [this, name, &job] {
      const report result = run_sample(job, common_);
      print_report(name, result, as_json_);
      return result.ok;
    });
  }

  void add_samples() {
    CLI::App& rings = add_sample("ring-buffers", "Producers and consumers around many ring buffers", rings_);
    add_number(rings, "--buffers", rings_.buffers, "Each has two producers and two consumers", 1, 1U << 28);
    add_number(rings, "--capacity", rings_.capacity, "Items that a buffer holds");
    add_number(rings, "--items", rings_.items, "From each producer");

    CLI::App& farm = add_sample("functors", "Clients that call a farm of functors", farm_);
    add_number(farm, "--functors", farm_.functors, "Actors that answer");
    add_number(farm, "--clients", farm_.clients, "Actors that ask");
    add_number(farm, "--calls", farm_.calls, "From each client");

    CLI::App& hops = add_sample("tokens", "Tokens that hop between random actors", tokens_);
    add_number(hops, "--actors", tokens_.actors, "Each has 8 bytes of state");
    add_number(hops, "--tokens", tokens_.tokens, "In flight at once", 0);
    add_number(hops, "--hops", tokens_.hops, "Of each token", 0, tokens::max_hops);
    hops.add_flag("--hot", tokens_.hot, "Send 1% of the hops to one actor");
    add_number(hops, "--migrations", tokens_.migrations, "Random moves of actors during the run", 0);

    CLI::App& tree = add_sample("skynet", "A tree of actors that spawns itself and sums its leaves", tree_);
    add_number(tree, "--leaves", tree_.leaves, "Actors at the bottom");
    add_number(tree, "--fan-out", tree_.fan_out, "Children of each parent", 2, 1U << 16);

    CLI::App& suite = add_sample("savina", "A program of the Savina benchmark suite", savina_);
    suite.add_option("NAME", savina_.name)->required()->check(CLI::IsMember(savina::names()));
    add_number(suite, "--size", savina_.size, "Default: the suite's usual size")->default_str("");
    add_number(suite, "--copies", savina_.copies, "Independent copies that run at once", 1, 1U << 20);

    CLI::App& search = add_sample("graph", "Search a graph, with one actor for each vertex", graph_);
    search.add_option("ALGORITHM", graph_.algorithm)->required()->check(CLI::IsMember({"bfs", "sssp", "components"}));
    search.add_option("FILE", graph_.path, "Matrix Market, DIMACS or an edge list")->required();
    add_number(search, "--source", graph_.source, "An id from the file. Default: the lowest", 0, ~u64{0});
    search.add_flag("--undirected", graph_.undirected, "Follow edges both ways");
    add_file(search, "--output", graph_.output, "Write each vertex's id and result");
  }

  /// The options that the sample has so far describe its model, which a checkpoint holds.
  void add_checkpoints(CLI::App& sample) {
    std::vector<CLI::Option*> of_model = sample.get_options();
    std::erase(of_model, sample.get_help_ptr());
    CLI::Option* const restore = add_file(sample, "--restore", common_.restore,
                                          "Go on from this checkpoint, which holds the options above and the seed");
    restore->each([of_model, seed = app_.get_option("--seed")](const std::string&) {
      const auto given = std::ranges::find_if(of_model, &CLI::Option::count);
      if (given != of_model.end() || seed->count() != 0)
        throw CLI::ValidationError((given != of_model.end() ? *given : seed)->get_name() +
                                   " comes from the checkpoint");
    });
    add_file(sample, "--save", common_.save, "Write a checkpoint when the run stops, or is interrupted");
  }

  void add_simulations() {
    constexpr u64 most_ticks = u64{1} << 56;
    CLI::App& model = add_sample("phold", "The PHOLD model: events that hop between actors in virtual time", phold_);
    add_number(model, "--actors", phold_.work.actors, "Logical processes");
    add_number(model, "--events", phold_.work.events, "That each actor starts with", 0, 1U << 20);
    add_number(model, "--lookahead", phold_.work.lookahead, "The least delay, in ticks", 1, most_ticks);
    add_number(model, "--mean", phold_.work.mean, "The mean delay, in ticks", 1, most_ticks);
    model.add_option("--remote", phold_.work.remote, "The fraction of events that go to a random actor")
        ->type_name("FRACTION");
    add_checkpoints(model);
    add_number(model, "--until", phold_.until, "The tick at which to stop. Default: 20000, or that of the saved run", 0,
               u64{1} << 63)
        ->default_str("");

    CLI::App& machine = add_sample("manycore", "A mesh of RISC-V cores that run ELF files", manycore_);
    machine.add_option("PROGRAM", manycore_.programs, "ELF files, or ring, life or pipeline. Cores take them in turn");
    add_number(machine, "--cores", manycore_.cores, "Default: one for each file, or 64")->default_str("");
    machine.add_option("--memory", manycore_.memory, "Each core's RAM")
        ->transform(byte_size(256, 1U << 30))
        ->type_name("SIZE");
    add_number(machine, "--latency", manycore_.latency, "Cycles for a message, besides its hops", 2, 1U << 20);
    add_number(machine, "--hop", manycore_.hop, "Cycles for each hop", 0, 1U << 12);
    add_checkpoints(machine);
    add_number(machine, "--max-cycles", manycore_.max_cycles, "Default: no limit", 1, most_ticks)->default_str("");
    add_file(machine, "--image", manycore_.image, "Draw each core's activity, as .png, .svg or .ppm");
  }

  void add_observation(CLI::App& sample) {
    observation& watch = common_.watch;
    add_file(sample, "--stats", watch.statistics, "Write statistics by type, worker and link, as JSON");
    add_file(sample, "--report", watch.page, "Write an HTML page with throughput, load and traffic");
    CLI::Option* const trace = add_file(sample, "--trace", watch.trace, "Write a trace for Perfetto");
    mw::trace_options& times = watch.traced_times;
    for (CLI::Option* const filter :
         {sample.add_option("--trace-actors", watch.traced_actors, "Only these, such as node or node[7-99]")
              ->type_name("NAME"),
          add_number(sample, "--trace-from", times.from, "In nanoseconds or, in a simulation, ticks", 0, ~u64{0}),
          add_number(sample, "--trace-until", times.until, "The same", 1, ~u64{0})->default_str(""),
          add_number(sample, "--trace-events", times.most_events, "At most, in each partition")})
      filter->needs(trace);
  }

  /// Before the run, so that neither its result nor another file is lost.
  void check_outputs() const {
    std::vector<std::string> taken = manycore_.programs;
    taken.push_back(graph_.path);
    for (const std::string* const path : {&common_.save, &graph_.output, &manycore_.image, &common_.watch.statistics,
                                          &common_.watch.page, &common_.watch.trace}) {
      if (!path->empty()) {
        check_writable(*path);
        if (std::ranges::any_of(taken,
                                [&](const std::string& other) { return !other.empty() && is_same_file(*path, other); }))
          throw std::invalid_argument(fmt::format("{} is named twice, so one use would overwrite the other", *path));
      }
      taken.push_back(*path);
      taken.push_back(common_.restore);  // Only a new checkpoint may replace it.
    }
  }

  void add_bench() {
    CLI::App& bench = add_action("bench", "Time the runtime against its baselines", [this] {
      const std::vector<bench::row> rows = bench::select_rows(filters_);
      std::vector<bench::result> results;
      if (!as_json_) print_table_heading();
      for (const bench::row& row : rows) {
        if (!row.missing.empty()) {
          print_error(fmt::format("skipping {}: this command was built without {}", row.name, row.missing), false);
          continue;
        }
        results.push_back(row.run(common_));
        results.back().name = row.name;
        if (!as_json_) print_table_row(results.back());
      }
      if (as_json_) print_json(results);
      return !results.empty() && std::ranges::all_of(results, &bench::result::ok);
    });
    bench.add_option("--filter", filters_, "The row with this name, or else all whose names contain it")
        ->delimiter(',')
        ->type_name("NAME")
        ->default_str("");
  }

  CLI::App app_{"Runs sample actor systems on the GPU or the CPU. Each checks its own answer.", "mailwarp"};
  std::function<bool()> action_;
  std::string backend_ = "auto";
  settings common_;
  bool as_json_ = false;
  ring_buffers::job rings_;
  functors::job farm_;
  tokens::job tokens_;
  skynet::job tree_;
  savina::job savina_;
  graph::job graph_;
  phold::order phold_;
  manycore::job manycore_;
  stress::job stress_;
  std::vector<std::string> filters_;
};

}  // namespace
}  // namespace samples

int main(int count, char** arguments) { return samples::command().run(count, arguments); }
