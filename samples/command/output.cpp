#include "command/output.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

namespace samples {
namespace {

using json = nlohmann::ordered_json;

void print(const json& object) { fmt::print("{}\n", object.dump(-1, ' ', false, json::error_handler_t::replace)); }

void add_figures(json& object, const std::vector<figure>& figures) {
  for (const figure& each : figures) std::visit([&](const auto& value) { object[each.first] = value; }, each.second);
}

json or_null(std::optional<double> value) { return value ? json(*value) : json(); }

std::string text_of(const figure& each) {
  if (const double* const number = std::get_if<double>(&each.second))
    return fmt::format("{} {:.7g}", each.first, *number);
  return std::visit([&](const auto& value) { return fmt::format("{} {}", each.first, value); }, each.second);
}

}  // namespace

std::string scaled(std::optional<double> value, const std::string& unit) {
  if (!value) return "-";
  constexpr std::array prefixes{"n", "u", "m", "", "k", "M", "G", "T"};
  double shown = *value * 1e9;
  std::size_t prefix = shown == 0 ? 3 : 0;
  for (; shown >= 999.5 && prefix + 1 < prefixes.size(); ++prefix) shown /= 1000;
  return fmt::format("{:.3g} {}{}", shown, prefixes.at(prefix), unit.ends_with("/s") ? "/s" : unit);
}

void print_report(const std::string& sample, const report& result, bool as_json) {
  if (as_json) {
    json object{{"sample", sample},
                {"ok", result.ok},
                {"backend", mw::name_of(result.backend)},
                {"hardware", result.hardware},
                {"messages", result.earlier + result.messages},
                {"seconds", result.seconds},
                {"checksum", result.checksum}};
    add_figures(object, result.figures);
    if (!result.problem.empty()) object["error"] = result.problem;
    return print(object);
  }
  fmt::print("{}: {}\n  {}\n  {} messages in {} ({})\n  checksum {}\n", sample,
             result.ok                ? "ok"
             : result.problem.empty() ? "WRONG ANSWER"
                                      : result.problem,
             result.hardware, result.messages, scaled(result.seconds, "s"),
             scaled(static_cast<double>(result.messages) / result.seconds, "messages/s"), result.checksum);
  if (result.earlier != 0) fmt::print("  {} messages before the checkpoint\n", result.earlier);
  for (const figure& each : result.figures) fmt::print("  {}\n", text_of(each));
}

void print_devices(const std::string& description, const mw::statistics& found, bool as_json) {
  json partitions = json::array();
  json paths = json::array();
  if (!as_json) fmt::print("{}\n", description);
  for (const mw::partition_statistics& each : found.partitions) {
    if (!as_json)
      fmt::print("partition {}: rank {}, {}, {} workers\n", partitions.size(), each.rank, each.device, each.workers);
    partitions.push_back({{"rank", each.rank}, {"device", each.device}, {"workers", each.workers}});
  }
  for (const mw::route_statistics& each : found.routes) {
    if (!as_json) fmt::print("{} to {}: {} ({})\n", each.from, each.to, mw::name_of(each.way), each.reason);
    paths.push_back({{"from", each.from}, {"to", each.to}, {"path", mw::name_of(each.way)}, {"reason", each.reason}});
  }
  if (as_json) print({{"ok", true}, {"hardware", description}, {"partitions", partitions}, {"paths", paths}});
}

void print_error(const std::string& text, bool as_json) {
  fmt::print(stderr, "mailwarp: {}\n", text);
  if (as_json) print({{"ok", false}, {"error", text}});
}

void print_table_heading() {
  fmt::print("{:<16} {:<7} {:>10} {:>10} {:>7}  {}\n", "row", "backend", "mailwarp", "baseline", "ratio", "answer");
}

void print_table_row(const bench::result& row) {
  const std::optional<double> ratio = row.ratio();
  fmt::print("{:<16} {:<7} {:>10} {:>10} {:>7}  {}", row.name, mw::name_of(row.backend), scaled(row.value, row.unit),
             scaled(row.baseline, row.unit), ratio ? fmt::format("{:.2f}", *ratio) : "-", row.ok ? "ok" : "WRONG");
  for (const figure& each : row.figures) fmt::print(", {}", text_of(each));
  fmt::print("\n");
  static_cast<void>(std::fflush(stdout));
}

void print_json(const std::vector<bench::result>& rows) {
  json results = json::array();
  for (const bench::result& row : rows) {
    json object{{"name", row.name},
                {"value", row.value},
                {"unit", row.unit},
                {"baseline", or_null(row.baseline)},
                {"ratio", or_null(row.ratio())},
                {"ok", row.ok},
                {"backend", mw::name_of(row.backend)}};
    add_figures(object, row.figures);
    results.push_back(object);
  }
  print({{"results", results}});
}

}  // namespace samples
