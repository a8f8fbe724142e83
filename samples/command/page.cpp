#include "command/page.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "command/output.hpp"

namespace samples {
namespace {

constexpr std::string_view style = R"(
:root { color-scheme: light dark; --ink: #2a6fc9; --other: #c7771a; --faint: #8884 }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 62em; margin: 2em auto; padding: 0 1em }
h1 { font-size: 1.4em; overflow-wrap: anywhere } h2 { font-size: 1.1em; margin: 2em 0 .3em }
svg { width: 100%; font-size: 13px; fill: currentColor } line { stroke: var(--faint) }
rect { fill: var(--ink) } rect.other { fill: var(--other) } rect:hover { opacity: .6 }
div { overflow-x: auto } table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .25em .8em; border-bottom: 1px solid var(--faint); text-align: right }
th:first-child, td:first-child { text-align: left }
)";

std::string escaped(std::string_view text) {
  std::string result;
  for (const char each : text)
    result += std::string_view("&<>\"'").find(each) == std::string_view::npos ? std::string(1, each)
                                                                              : fmt::format("&#{};", int{each});
  return result;
}

/// `from` and `to` are shares of the chart's width.
struct bar {
  double from;
  double to;
  double height;
  std::string hint;
  bool stands_out = false;
};

struct label {
  double at;
  std::string text;
};

/// 1, 2 or 5 times a power of ten, which divides `range` into at most five.
double step_for(double range) {
  const double power = std::pow(10, std::floor(std::log10(range / 5)));
  return power * (range <= 5 * power ? 1 : range <= 10 * power ? 2 : range <= 25 * power ? 5 : 10);
}

std::string chart(const std::vector<bar>& bars, const std::vector<label>& labels, const std::string& unit) {
  constexpr double left = 80;
  constexpr double width = 840;
  constexpr double floor = 210;
  const double tallest = std::ranges::max(bars, {}, &bar::height).height;
  const double step = tallest > 0 ? step_for(tallest) : 1;
  const int steps = std::max(static_cast<int>(std::ceil(tallest / step)), 1);
  const double scale = (floor - 12) / (steps * step);
  std::string svg = R"(<svg viewBox="0 0 960 236" role="img">)";
  for (int i = 0; i <= steps; ++i) {
    svg += fmt::format(
        R"(<line x1="{0}" x2="{1}" y1="{2:.1f}" y2="{2:.1f}"/><text x="{0}" y="{2:.1f}" dx="-8" dy="4" text-anchor="end">{3}</text>)",
        left, left + width, floor - i * step * scale, i == 0 ? "0" : scaled(i * step, unit));
  }
  for (const bar& each : bars) {
    svg += fmt::format(
        R"(<rect x="{:.2f}" width="{:.2f}" y="{:.1f}" height="{:.1f}" shape-rendering="crispEdges"{}><title>{}</title></rect>)",
        left + each.from * width, (each.to - each.from) * width, floor - each.height * scale, each.height * scale,
        each.stands_out ? R"( class="other")" : "", escaped(each.hint));
  }
  for (const label& each : labels) {
    svg += fmt::format(R"(<text x="{:.1f}" y="{}" text-anchor="middle">{}</text>)", left + each.at * width, floor + 20,
                       escaped(each.text));
  }
  return svg + "</svg>\n";
}

std::string throughput(const std::vector<reading>& readings) {
  const double start = readings.front().seconds;
  const double span = readings.back().seconds - start;
  std::vector<bar> bars;
  for (std::size_t i = 1; i < readings.size(); ++i) {
    const double from = readings[i - 1].seconds - start;
    const double to = readings[i].seconds - start;
    const double rate = static_cast<double>(readings[i].messages - readings[i - 1].messages) / (to - from);
    bars.push_back({from / span, to / span, rate, fmt::format("{} at {}", scaled(rate, "/s"), scaled(to, "s"))});
  }
  std::vector<label> labels{{0, "0"}};
  const double step = step_for(span);
  for (int i = 1; i * step <= span; ++i) labels.push_back({i * step / span, scaled(i * step, "s")});
  return "<h2>Messages handled, over time</h2>\n" + chart(bars, labels, "/s");
}

std::string load(const mw::statistics& all) {
  double workers = 0;
  for (const mw::partition_statistics& each : all.partitions) workers += each.workers;
  std::vector<bar> bars;
  std::vector<label> labels;
  for (std::size_t partition = 0; partition < all.partitions.size(); ++partition) {
    const std::vector<mw::worker_statistics>& own = all.partitions[partition].by_worker;
    labels.push_back({(static_cast<double>(bars.size()) + static_cast<double>(own.size()) / 2) / workers,
                      fmt::format("{}{}", all.partitions.size() <= 8 ? "partition " : "", partition)});
    for (std::size_t i = 0; i < own.size(); ++i) {
      const auto at = static_cast<double>(bars.size());
      std::string hint = fmt::format("partition {}, worker {}: {} messages in {}", partition, i, own[i].messages,
                                     scaled(own[i].busy_seconds, "s"));
      if (!all.types.empty()) hint += fmt::format(", with {:.0f}% of its lanes", 100 * own[i].lane_use);
      bars.push_back({(at + 0.1) / workers, (at + 0.9) / workers, own[i].busy_seconds, hint, partition % 2 != 0});
    }
  }
  return "<h2>Each worker's busy time</h2>\n" + chart(bars, labels, "s");
}

std::string traffic(const mw::statistics& all) {
  const std::string heading = "<h2>Traffic between partitions</h2>\n";
  if (all.routes.empty()) return heading + "<p>There is one partition.</p>\n";
  const std::size_t count = all.partitions.size();
  const u64 most = std::ranges::max(all.routes, {}, &mw::route_statistics::bytes).bytes;
  std::vector<std::string> cells(count * count, "<td></td>");
  for (const mw::route_statistics& each : all.routes) {
    cells[each.from * count + each.to] =
        fmt::format(R"(<td title="{}: {}" style="background: #2a6fc9{:02x}">{}</td>)", mw::name_of(each.way),
                    escaped(each.reason), each.bytes * 128 / (most + 1), scaled(static_cast<double>(each.bytes), "B"));
  }
  std::string table = "<div><table><tr><th></th>";
  for (std::size_t to = 0; to < count; ++to) table += fmt::format("<th>to {}</th>", to);
  for (std::size_t i = 0; i < cells.size(); ++i)
    table += (i % count == 0 ? fmt::format("</tr>\n<tr><th>from {}</th>", i / count) : "") + cells[i];
  return heading + table + "</tr></table></div>\n";
}

std::string profile(const mw::statistics& all) {
  if (all.types.empty()) return {};
  std::string text = "<h2>Handlers</h2>\n<div><table><tr><th>actor: message</th><th>messages</th><th>time</th></tr>\n";
  for (const mw::type_statistics& type : all.types) {
    for (const mw::handler_statistics& each : type.handlers) {
      text += fmt::format("<tr><td>{}: {}</td><td>{}</td><td>{}</td></tr>\n", escaped(type.name), escaped(each.message),
                          each.messages, scaled(each.seconds, "s"));
    }
  }
  if (all.hottest.empty()) return text + "</table></div>\n<p>No actor stands out as hot.</p>\n";
  text +=
      "</table></div>\n<h2>The hottest actors</h2>\n<div><table><tr><th>actor</th><th>messages, at least</th></tr>\n";
  for (const mw::actor_statistics& each : all.hottest)
    text += fmt::format("<tr><td>{}</td><td>{}</td></tr>\n", escaped(each.name), each.messages);
  return text + "</table></div>\n";
}

}  // namespace

std::string make_page(const std::string& title, const std::string& hardware, const mw::statistics& all,
                      const std::vector<reading>& readings) {
  return fmt::format(R"(<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>{0}</title><style>{1}</style>
<h1>{0}</h1>
<p>{2}<br>{3} messages in {4}</p>
{5}{6}{7}{8}</html>
)",
                     escaped(title), style, escaped(hardware), readings.back().messages - readings.front().messages,
                     scaled(readings.back().seconds - readings.front().seconds, "s"), throughput(readings), load(all),
                     traffic(all), profile(all));
}

}  // namespace samples
