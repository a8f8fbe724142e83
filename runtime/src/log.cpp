#include "log.hpp"

#include <fmt/args.h>
#include <fmt/format.h>

#include <bit>
#include <cstdio>

#include "text.hpp"

namespace mailwarp::detail {
namespace {

std::string text_of(const log_line& line) {
  fmt::dynamic_format_arg_store<fmt::format_context> values;
  for (u32 i = 0; i < log_line::max_values; ++i) {
    const u64 bits = line.values[i];
    switch (line.kinds[i]) {
      case log_line::kind::absent: break;
      case log_line::kind::is_signed: values.push_back(static_cast<i64>(bits)); break;
      case log_line::kind::is_unsigned: values.push_back(bits); break;
      case log_line::kind::is_floating: values.push_back(std::bit_cast<double>(bits)); break;
      case log_line::kind::is_float: values.push_back(static_cast<float>(std::bit_cast<double>(bits))); break;
      case log_line::kind::is_bool: values.push_back(bits != 0); break;
      case log_line::kind::is_char: values.push_back(static_cast<char>(bits)); break;
    }
  }
  const std::string_view format = static_cast<const char*>(line.text);
  try {
    return fmt::vformat(format, values);
  } catch (const fmt::format_error& failure) {
    return fmt::format("{} [cannot format: {}]", format, failure.what());
  }
}

}  // namespace

void write_log(const log_sink& sink, const catalog& names, const log_line& line) noexcept {
  try {
    if (sink) return sink(names.name(line.sender), text_of(line));
    fmt::print(stderr, "{}: {}\n", names.name(line.sender), text_of(line));
  } catch (...) {  // NOLINT(bugprone-empty-catch): the mail behind this line must still be delivered
  }
}

}  // namespace mailwarp::detail
