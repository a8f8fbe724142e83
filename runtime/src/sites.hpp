// On rank 0: the sites and the partitions of all ranks. A call goes to the object if that is here, or else by a note.
#pragma once

#include "site.hpp"

namespace mailwarp::detail {

class sites {
 public:
  /// `notes` is null in a single process.
  sites(site& here, exchange* notes) : here_(here), notes_(notes) {}

  [[nodiscard]] u32 size() const { return notes_ != nullptr ? notes_->size() : 1; }

  /// Calls it on all ranks at once, each with the arguments that `arguments_for(rank)` gives as a tuple.
  /// Returns the results by rank, if there are any.
  template <auto Function, class Arguments>
  // NOLINTNEXTLINE(modernize-use-nodiscard): as the function that it calls
  auto call_each(const Arguments& arguments_for, duration timeout = forever) const {
    std::vector<decltype(arguments_for(0U))> arguments;
    arguments.reserve(size());
    for (u32 rank = 0; rank < size(); ++rank) arguments.push_back(arguments_for(rank));
    const auto start = [&](u32 rank) {
      return std::apply([&](const auto&... each) { return notes_->start<Function>(rank, 0, each...); },
                        arguments[rank]);
    };
    std::vector<decltype(start(0))> pending;
    for (u32 rank = 1; rank < size(); ++rank) pending.push_back(start(rank));
    const auto own = [&] {
      return std::apply([&](const auto&... each) { return (here_.*Function)(each...); }, arguments[0]);
    };
    if constexpr (std::is_void_v<typename procedure<Function>::result>) {
      own();
      for (auto& each : pending) each(timeout);
    } else {
      std::vector<typename procedure<Function>::result> results{own()};
      for (auto& each : pending) results.push_back(each(timeout));
      return results;
    }
  }

  template <auto Function, class... Arguments>
  // NOLINTNEXTLINE(modernize-use-nodiscard): as the function that it calls
  auto call_all(const Arguments&... arguments) const {
    return call_each<Function>([&](u32) { return std::tie(arguments...); });
  }

 private:
  site& here_;
  exchange* notes_;
};

class partition_ref final : public memory {
 public:
  partition_ref(u32 index, partition* here, exchange* notes, u32 rank, const alarm& errors)
      : index_(index), here_(here), notes_(notes), rank_(rank), errors_(errors) {}

  /// Null on another rank.
  [[nodiscard]] partition* here() const { return here_; }

  template <auto Function, class... Arguments>
  // NOLINTNEXTLINE(modernize-use-nodiscard): as the function that it calls
  auto call(const Arguments&... arguments) const {
    if (here_ != nullptr) return (here_->*Function)(arguments...);
    errors_.throw_if_failed();  // The other rank may have gone on to its next system.
    return notes_->call<Function>(rank_, index_, arguments...);
  }

  /// Runs `work` while the kernel is out.
  void paused(const std::function<void(standing_orders&)>& work) const;

  [[nodiscard]] buffer allocate(std::size_t bytes) override;
  void put(u64 to, const void* from, const strip& shape) override;
  void get(void* to, u64 from, const strip& shape) override;

 private:
  u32 index_;
  partition* here_;
  exchange* notes_;
  u32 rank_;
  const alarm& errors_;
};

using partition_refs = std::deque<partition_ref>;

/// Runs `work` while no kernel runs in any partition. It has their orders, by partition.
void pause_all(const partition_refs& partitions, const std::function<void(std::span<standing_orders>)>& work);

}  // namespace mailwarp::detail
