// Measures how hard a worker works and, during a survey, for which bundles. Only the leader uses it.
#pragma once

#include <mailwarp/device/station.hpp>

namespace mailwarp::detail {

template <class Team>
class load_meter {
 public:
  MAILWARP_INLINE explicit load_meter(const station<Team>& at) : at_(at), space_(at.space) {}

  /// When a launch begins, since a team's clock does not outlast one.
  MAILWARP_INLINE void reset() const { space_.meter = {Team::work_clock(), 1, 0, true}; }

  /// Once a batch of `words` is in the slots, and before its handlers can overwrite it.
  MAILWARP_INLINE void sample(u32 words) const {
    if (at_.home.survey.loads != nullptr) take_samples(words, luck() >> 8);
  }

  /// As the batch's handlers start.
  MAILWARP_INLINE void start() const {
    meter_reading& meter = space_.meter;
    if constexpr (Team::rounds_per_timing != 1) {
      meter.weight = meter.was_long ? 1 : luck() <= ~0U / Team::rounds_per_timing ? Team::rounds_per_timing : 0;
      if (meter.weight == 0) return;
    }
    meter.since = Team::work_clock();
  }

  /// The work since the last start that was timed.
  [[nodiscard]] MAILWARP_INLINE u32 elapsed() const {
    return (Team::work_clock() - space_.meter.since) / Team::ticks_per_work;
  }

  /// After handlers have run. A round's fixed latency is no load: it would not shrink with fewer actors.
  MAILWARP_INLINE void stop() const {
    constexpr u32 long_round = 30'000;
    meter_reading& meter = space_.meter;
    if (meter.weight == 0) return;
    const u32 now = Team::work_clock();
    const u32 spent = (now - meter.since) / Team::ticks_per_work;
    meter.since = now;
    meter.was_long = spent > long_round;
    const u32 work = greater(spent - lesser(spent, Team::round_latency), space_.batch_end * Team::work_per_word);
    space_.books.load += u64{work} * meter.weight;
    if (at_.home.survey.loads == nullptr) [[likely]]
      return;
    MAILWARP_NO_UNROLL
    for (u32 k = 0; k < meter.samples; ++k)
      at_.home.survey.add(static_cast<u32>(at_.home.survey.sample(at_.index, k)),
                          u64{work / meter.samples} * meter.weight);
  }

 private:
  [[nodiscard]] MAILWARP_INLINE u32 luck() const { return static_cast<u32>(space_.books.rounds) * 0x9e3779b1U; }

  /// Notes some receivers, one from each stretch of the batch. Long rounds are few, and have time for more.
  MAILWARP_INLINE void take_samples(u32 words, u32 offset) const {
    const u32 count = lesser(words, space_.meter.was_long ? survey_view::most_samples : 2);
    space_.meter.samples = static_cast<u8>(count);
    MAILWARP_NO_UNROLL
    for (u32 k = 0; k < count; ++k) {
      const u32 i = (k * words + ((offset + k * k) * 0x85ebca6bU >> 8) % words) / count;
      at_.home.survey.sample(at_.index, k) = target_of(space_.slots[i - position_of(space_.slots[i])]);
    }
  }

  const station<Team>& at_;
  typename Team::space_type& space_;
};

}  // namespace mailwarp::detail
