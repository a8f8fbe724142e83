#include "graph/lines.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <stdexcept>

namespace samples::graph {
namespace {

constexpr std::string_view blanks = " \t";

bool is_blank(char c) { return c == ' ' || c == '\t'; }

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

std::string_view unquoted(std::string_view text) {
  text = trimmed(text);
  return text.size() >= 2 && text.front() == '"' && text.back() == '"' ? trimmed(text.substr(1, text.size() - 2))
                                                                       : text;
}

std::string shown(std::string_view field) {
  std::string text(field.substr(0, 40));
  std::ranges::replace_if(text, [](char c) { return static_cast<unsigned char>(c) < ' '; }, '?');
  return text;
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

lines::lines(std::string name, std::string_view text) : name_(std::move(name)), rest_(text) {
  if (constexpr std::string_view byte_order_mark = "\xef\xbb\xbf"; rest_.starts_with(byte_order_mark))
    rest_.remove_prefix(byte_order_mark.size());
}

bool lines::next() { return advance(true); }
bool lines::next_with_comments() { return advance(false); }

bool lines::advance(bool strips_comments) {
  for (fields_.clear(); fields_.empty() && !rest_.empty(); ++number_) {
    const auto ends_line = [](char c) { return c == '\n' || c == '\r'; };
    std::string_view line(rest_.begin(), std::ranges::find_if(rest_, ends_line));
    rest_.remove_prefix(std::min(rest_.size(), line.size() + (rest_.substr(line.size()).starts_with("\r\n") ? 2 : 1)));
    for (std::size_t i = 0; strips_comments && i < line.size(); ++i) {
      if (line[i] == '#' || line[i] == '%' || (line[i] == '/' && line.substr(i).starts_with("//")))
        line = line.substr(0, i);
    }
    split(line);
  }
  return !fields_.empty();
}

/// At semicolons, or else commas, or else blanks. Beside tabs or semicolons, a comma is a decimal point.
void lines::split(std::string_view line) {
  const std::size_t comma = line.find(',');
  const bool is_tabbed = comma != std::string_view::npos &&
                         trimmed(line.substr(0, comma)).find_first_of(blanks) != std::string_view::npos &&
                         line.find('"') > comma && std::isdigit(static_cast<unsigned char>(trimmed(line)[0])) != 0;
  const char separator = line.find(';') != std::string_view::npos        ? ';'
                         : comma != std::string_view::npos && !is_tabbed ? ','
                                                                         : ' ';
  std::size_t start = 0;
  bool is_quoted = false;
  for (std::size_t i = 0; i <= line.size(); ++i) {
    if (i < line.size() && line[i] == '"') is_quoted = !is_quoted;
    if (i < line.size() && (is_quoted || (separator == ' ' ? !is_blank(line[i]) : line[i] != separator))) continue;
    if (separator != ' ' || i != start) fields_.push_back(unquoted(line.substr(start, i - start)));
    start = i + 1;
  }
  while (!fields_.empty() && fields_.back().empty()) fields_.pop_back();
}

std::string_view lines::field_at(std::size_t field, const char* what) const {
  if (field >= fields_.size() || fields_[field].empty())
    fail(fmt::format("the {} is missing{}", what, rest_.empty() ? "; is the file truncated?" : ""));
  return fields_[field];
}

std::optional<double> lines::real_at(std::size_t field) const {
  std::string text(fields_[field].substr(fields_[field].starts_with('+') ? 1 : 0));
  std::ranges::replace(text, ',', '.');
  double value = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), value);
  return failure == std::errc{} && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

bool lines::is_number(std::size_t field) const { return real_at(field).has_value(); }

u64 lines::whole_number(std::size_t field, const char* what) const {
  const std::string_view text = field_at(field, what);
  u64 value = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), value);
  const std::string_view rest(end, text.data() + text.size());
  // A column that has passed through floating point ends in ".0".
  if (failure != std::errc{} || !(rest.empty() || rest == ".0" || rest == ".00"))
    fail(fmt::format("the {} '{}' is not a whole number from 0 to 2^64 - 1", what, shown(text)));
  return value;
}

double lines::weight(std::size_t field, bool is_length) const {
  const std::string_view text = field_at(field, "weight");
  const std::optional<double> value = real_at(field);
  if (!value) fail(fmt::format("the weight '{}' is not a number", shown(text)));
  if (!is_length) return *value;
  if (!std::isfinite(*value))
    fail(fmt::format("the weight '{}' is not finite, which shortest paths need", shown(text)));
  if (*value < 0) fail(fmt::format("the weight {} is negative, which shortest paths do not allow", shown(text)));
  if (const std::size_t comma = text.find(','); comma <= 3 && comma + 4 == text.size() && text[0] != '0') {
    fail(fmt::format("the comma in the weight '{}' could mark thousands or decimals; write a point, or no separator",
                     shown(text)));
  }
  return *value;
}

void lines::fail(const std::string& cause) const {
  throw std::runtime_error(fmt::format("{}, line {}: {}", name_, std::max<u64>(number_, 1), cause));
}

}  // namespace samples::graph
