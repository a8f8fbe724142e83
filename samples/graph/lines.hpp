// A text file as numbered lines of fields, with errors that say where.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "mix.hpp"

namespace samples::graph {

class lines {
 public:
  lines(std::string name, std::string_view text);

  /// Moves to the next line that has a field. Returns false at the end.
  bool next();
  /// Like `next`, but a comment counts as fields.
  bool next_with_comments();

  [[nodiscard]] const std::vector<std::string_view>& fields() const { return fields_; }
  [[nodiscard]] bool is_number(std::size_t field) const;
  /// `what` names the field in an error.
  [[nodiscard]] u64 whole_number(std::size_t field, const char* what) const;
  /// Any number, or with `is_length` one that is finite and not negative.
  [[nodiscard]] double weight(std::size_t field, bool is_length) const;

  [[noreturn]] void fail(const std::string& cause) const;

 private:
  bool advance(bool strips_comments);
  void split(std::string_view line);
  [[nodiscard]] std::string_view field_at(std::size_t field, const char* what) const;
  [[nodiscard]] std::optional<double> real_at(std::size_t field) const;

  std::string name_;
  std::string_view rest_;
  u64 number_ = 0;
  std::vector<std::string_view> fields_;
};

/// For comparing keywords.
[[nodiscard]] std::string lower_case(std::string_view text);

}  // namespace samples::graph
