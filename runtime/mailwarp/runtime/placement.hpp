// Where actors are to live.
#pragma once

#include <functional>
#include <mailwarp/actor/refs.hpp>
#include <optional>
#include <vector>

namespace mailwarp {
namespace detail {
struct chosen_places;
}

class placement {
 public:
  /// Neighbours stay together, and each partition gets a share by its speed. Single actors take turns. This is the
  /// default, and the one placement whose actors the runtime may later move to another partition.
  static placement blocked() { return {}; }
  /// Member `i` goes to partition `i % partitions`.
  static placement cyclic();
  static placement on(u32 partition);
  /// On one worker, for good.
  static placement on(u32 partition, u32 worker);
  /// Member `i` goes to partition `function(i)`.
  static placement by(std::function<u32(u32)> function);
  /// Member `i` goes to partition `partitions[i]`.
  static placement by(std::vector<u32> partitions);
  /// The members are a grid in rows of `width`. It is cut into tiles, which go to the partitions in turn.
  static placement tiles(u32 width, u32 tile_width, u32 tile_height);
  /// All on one worker, and moved only as one.
  static placement together();
  /// Together with another actor.
  template <class A>
  static placement beside(ref<A> other) {
    placement result = together();
    result.beside_ = other.handle;
    return result;
  }

  placement() = default;

 private:
  friend detail::chosen_places;
  explicit placement(std::function<u32(u32, u32)> choose) : choose_(std::move(choose)) {}

  std::function<u32(u32 member, u32 partitions)> choose_;
  std::optional<std::size_t> members_;
  std::optional<u32> worker_;
  std::optional<detail::handle> beside_;
  bool is_together_ = false;
};

struct spawn_options {
  std::size_t memory = 0;  ///< Bytes for each actor, which `mw::memory` shows.
  placement where = {};
  bool pinned = false;  ///< The runtime never moves them by itself.
};

/// Where an actor is.
struct place {
  u32 partition = 0;
  u32 worker = 0;

  friend bool operator==(const place&, const place&) = default;
};

}  // namespace mailwarp
