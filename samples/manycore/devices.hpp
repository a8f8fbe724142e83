// The devices that the host simulates. Each is served between steps.
#pragma once

#include <map>

#include "command/sample.hpp"
#include "manycore/core.hpp"

namespace samples::manycore {

/// Puts what cores write together into lines, in the order in which those end.
class console {
 public:
  console(mw::timed_port<text> port, bool names_cores, bool prints)
      : port_(std::move(port)), names_cores_(names_cores), prints_(prints) {}

  [[nodiscard]] mw::address<text> address() const { return port_; }
  void serve();
  /// For a checkpoint: the open lines, and the whole ones that it has not printed.
  [[nodiscard]] std::vector<text> open_lines() const;
  [[nodiscard]] const std::string& kept() const { return kept_; }
  void restore(std::span<const text> open_lines, const std::string& kept);
  /// Ends the open lines. Returns all that it has not printed.
  [[nodiscard]] std::string close();

 private:
  void take(const text& part);
  void emit(u32 core, const std::string& line);

  mw::timed_port<text> port_;
  bool names_cores_;
  bool prints_;
  std::map<u32, std::string> open_lines_;
  std::string kept_;
};

/// Adds what it is sent to a total, and answers with the total as it was.
class accumulator {
 public:
  /// No step may be longer, or an answer would be due in the past.
  static constexpr mw::ticks service_time = 4096;

  accumulator(mw::simulator& sim, mw::timed_port<mail> port, u32 total)
      : sim_(sim), port_(std::move(port)), total_(total) {}

  [[nodiscard]] mw::address<mail> address() const { return port_; }
  [[nodiscard]] u32 total() const { return total_; }
  void serve(const board& machine, const mw::group<core>& cores);

 private:
  mw::simulator& sim_;
  mw::timed_port<mail> port_;
  u32 total_;
};

}  // namespace samples::manycore
