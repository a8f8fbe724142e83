// A system on a rank other than 0: that rank's partitions, at rank 0's command.
#pragma once

#include "../site.hpp"

namespace mailwarp::detail {

/// What rank 0 says of a new system.
[[nodiscard]] note announcement_of(const program_table& program, const options& settings);

class outpost {
 public:
  /// Without a `program`, it takes the one with the announced types from among those in this executable.
  /// If the types differ, rank 0 hears so and ends the system.
  [[nodiscard]] static std::shared_ptr<outpost> start(const std::shared_ptr<post_office>& office, note& announcement,
                                                      const program_table* program);
  outpost(const std::shared_ptr<post_office>& office, u32 system, const program_table& program, const options& settings,
          const std::string& refusal);
  outpost(const outpost&) = delete;
  outpost& operator=(const outpost&) = delete;
  ~outpost() { notes.close(); }

  /// Returns once rank 0 has constructed its system, and throws if it could not.
  void await_opening();
  /// Tells rank 0 that this rank's own threads are done, and serves until the system has been destroyed there.
  void leave() noexcept;

  [[nodiscard]] bool is_abandoned() const { return here.is_abandoned(); }

  alarm errors;
  exchange notes;
  site here;
};

}  // namespace mailwarp::detail
