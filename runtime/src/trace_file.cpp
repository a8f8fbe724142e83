#include "trace_file.hpp"

#include <mailwarp/device/workspace.hpp>
#include <ostream>
#include <queue>
#include <set>

#include "text.hpp"

namespace mailwarp::detail {
namespace {

/// As the format counts time.
std::string microseconds_in(u64 nanoseconds) { return fmt::format("{}.{:03}", nanoseconds / 1000, nanoseconds % 1000); }

class trace_writer {
 public:
  trace_writer(std::ostream& file, std::span<const trace_report> reports, const catalog& names, bool has_clock)
      : file_(file), reports_(reports), names_(names), has_clock_(has_clock) {
    for (u32 partition = 0; partition < reports.size(); ++partition) {
      threads_.emplace_back(reports[partition].records.size());
      for (u32 index = 0; index < threads_.back().size(); ++index) by_time_.push_back({partition, index});
    }
    std::ranges::sort(by_time_, {}, [&](entry each) { return std::pair(record_of(each).time, each.index); });
  }

  void write_handlers() {
    for (const entry each : by_time_) {
      const trace_record& run = record_of(each);
      if (run.cause != 0) continue;
      threads_[each.partition][each.index] = choose_thread(each.partition, run);
      const actor_type& type = *names_.owner_of(run.receiver.handler());
      const auto [label, is_new] = labels_.try_emplace(run.receiver.handler());
      if (is_new)
        label->second =
            json_string(name_of(type.type) + ": " + name_of(type.accepts[run.receiver.handler() - type.first_handler]));
      file_ << fmt::format(R"({{"ph":"X",{},"dur":{},"name":{},"args":{{"actor":{}{}}}}},)"
                           "\n",
                           place_of(each, run.time), microseconds_in(end_of(run) - run.time), label->second,
                           json_string(names_.name(run.receiver)),
                           has_clock_ ? fmt::format(R"(,"tick":{})", run.tick) : "");
    }
  }

  /// A message has no number, so a handler is matched with the oldest send of the same bytes to the same receiver.
  void write_flows() {
    std::multimap<std::tuple<u32, u32, u32>, entry> sends;
    const auto key_of = [](const trace_record& each) {
      return std::tuple(each.receiver.id, each.receiver.key, each.fingerprint);
    };
    for (const entry each : by_time_) {
      if (record_of(each).cause != 0) sends.emplace(key_of(record_of(each)), each);
    }
    u64 flows = 0;
    for (const entry each : by_time_) {
      const trace_record& run = record_of(each);
      const auto match = sends.lower_bound(key_of(run));
      if (run.cause != 0 || match == sends.end() || match->first != key_of(run)) continue;
      const trace_record& send = record_of(match->second);
      const entry sender{match->second.partition, send.cause - 1};
      if (record_of(sender).time >= run.time) continue;  // The host's mail, or mail from an actor that is not traced.
      const u64 sent_at = std::min({send.time, end_of(record_of(sender)) - 1, run.time - 1});
      constexpr std::string_view flow = R"("cat":"mail","name":"send")";
      file_ << fmt::format(R"({{"ph":"s",{},{},"id":{}}},)"
                           "\n",
                           place_of(sender, sent_at), flow, ++flows)
            << fmt::format(R"({{"ph":"f","bp":"e",{},{},"id":{}}},)"
                           "\n",
                           place_of(each, run.time), flow, flows);
      sends.erase(match);
    }
  }

 private:
  struct entry {
    u32 partition;
    u32 index;
  };
  struct lanes {
    using ending = std::pair<u64, u32>;
    std::priority_queue<ending, std::vector<ending>, std::greater<>> busy;
    std::set<u32> free;
  };

  [[nodiscard]] const trace_record& record_of(entry each) const { return reports_[each.partition].records[each.index]; }
  [[nodiscard]] static u64 end_of(const trace_record& run) { return run.time + std::max(run.nanoseconds, 1U); }
  [[nodiscard]] std::string place_of(entry run, u64 time) const {
    return fmt::format(R"("pid":{},"tid":{},"ts":{})", run.partition + 1, threads_[run.partition][run.index],
                       microseconds_in(time));
  }

  u32 choose_thread(u32 partition, const trace_record& run) {
    lanes& own = lanes_[{partition, run.worker}];
    for (; !own.busy.empty() && own.busy.top().first <= run.time; own.busy.pop())
      own.free.insert(own.busy.top().second);
    if (own.free.empty()) {
      constexpr u32 most_lanes = 16 * block_threads;  // A coarse clock makes handlers seem to overlap.
      const auto lane = static_cast<u32>(own.busy.size());
      const u32 thread = ((partition + 1) * max_bins + run.worker) * most_lanes + lane;
      own.free.insert(thread);
      file_ << fmt::format(R"({{"ph":"M","name":"thread_name","pid":{},"tid":{},"args":{{"name":"worker {}{}"}}}},)"
                           "\n",
                           partition + 1, thread, run.worker, lane == 0 ? "" : fmt::format(", lane {}", lane));
    }
    const u32 thread = own.free.extract(own.free.begin()).value();
    own.busy.emplace(end_of(run), thread);
    return thread;
  }

  std::ostream& file_;
  std::span<const trace_report> reports_;
  const catalog& names_;
  bool has_clock_;
  std::vector<entry> by_time_;
  std::vector<std::vector<u32>> threads_;  // By partition and record.
  std::map<std::pair<u32, u32>, lanes> lanes_;
  std::map<u32, std::string> labels_;  // By handler.
};

}  // namespace

void write_trace_file(std::ostream& file, std::span<const trace_report> by_partition, const layout& plan,
                      const catalog& names) {
  file << R"({"displayTimeUnit":"ns","traceEvents":[)" << '\n';
  trace_writer writer(file, by_partition, names, plan.features.clock.has_value());
  writer.write_handlers();
  writer.write_flows();
  for (u32 index = 0; index < plan.partitions(); ++index) {
    file << fmt::format(R"({{"ph":"M","name":"process_name","pid":{},"args":{{"name":{}}}}}{})"
                        "\n",
                        index + 1, json_string(fmt::format("partition {} on {}", index, plan.devices[index])),
                        index + 1 == plan.partitions() ? "]}" : ",");
  }
}

}  // namespace mailwarp::detail
