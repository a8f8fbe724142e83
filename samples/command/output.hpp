// Prints results, for people or as one JSON object.
#pragma once

#include "bench/bench.hpp"

namespace samples {

/// "2.31 us", "25.4 G/s".
[[nodiscard]] std::string scaled(std::optional<double> value, const std::string& unit);

void print_report(const std::string& sample, const report& result, bool as_json);
void print_devices(const std::string& description, const mw::statistics& found, bool as_json);
void print_error(const std::string& text, bool as_json);

void print_table_heading();
void print_table_row(const bench::result& row);
void print_json(const std::vector<bench::result>& rows);

}  // namespace samples
