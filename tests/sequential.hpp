// A simulator for pawns with one priority queue and no windows: the documented order, and nothing else.
#pragma once

#include <deque>
#include <functional>
#include <mailwarp/device/event.hpp>
#include <mailwarp/runtime/options.hpp>
#include <map>
#include <vector>

#include "actors/pawn.hpp"

namespace test {

template <class Pawn>
class sequential {
 public:
  /// Time, priority, sender, and the sender's number for the event.
  using order = std::tuple<mw::ticks, int, u64, u64>;

  struct resident {
    Pawn state;
    mw::detail::identity self;
    bool is_alive = true;
  };

  std::deque<resident> actors;  ///< Each has its place plus one as its id.
  std::map<order, u64> sightings;
  u64 handled = 0;
  u64 dead_letters = 0;

  sequential(u32 count, const mw::clock_options& clock) : clock_(clock), count_(count) {
    for (u32 i = 0; i < count; ++i) actors.push_back({{.board = {{1, 0}, count}}, {{clock.seed, i + 1}, 0, {}}});
  }

  void inject(mw::ticks time, u32 place, move message, mw::priority rank) {
    schedule({time, rank, 0, host_sent_++}, place + 1, [=](Pawn& pawn, context& cx) { pawn.on(cx, message); });
  }

  void run_until(mw::ticks time) {
    while (!queue_.empty() && std::get<0>(queue_.begin()->first) < time) {
      const auto event = queue_.extract(queue_.begin());
      event.mapped()();
    }
  }

  [[nodiscard]] std::optional<mw::ticks> next_event_time() const {
    return queue_.empty() ? std::nullopt : std::optional(std::get<0>(queue_.begin()->first));
  }

 private:
  struct context {
    sequential& world;
    u32 id;
    mw::ticks time;
    mw::detail::identity& me;

    [[nodiscard]] mw::ticks now() const { return time; }
    [[nodiscard]] mw::ticks lookahead() const { return world.clock_.lookahead; }
    [[nodiscard]] mw::random_stream& random() const { return me.dice; }
    [[nodiscard]] mw::ref<Pawn> self() const { return {{id, 0}}; }
    [[nodiscard]] mw::group<Pawn> group() const { return {{id, 0}, id <= world.count_ ? world.count_ : 1}; }
    void stop() { world.actors[id - 1].is_alive = false; }

    order next(mw::ticks wait, int rank) { return {time + wait, rank, me.dice.id % (u64{1} << 48), me.sent++}; }

    mw::ref<Pawn> spawn(const Pawn& state) {
      world.actors.push_back({state, me.beget()});
      return {{static_cast<u32>(world.actors.size()), 0}};
    }

    void send(mw::ref<Pawn> to, auto message) { send_after(lookahead(), to, message); }

    void send_after(mw::ticks wait, std::type_identity_t<mw::group<Pawn>> to, auto message, int rank = 0) {
      const order when = next(wait, rank);
      for (u32 i = 0; i < to.size(); ++i)
        world.schedule(when, to[i].handle.id, [=](Pawn& pawn, context& cx) { pawn.on(cx, message); });
    }

    void send_after(mw::ticks wait, mw::address<sighting> /*host*/, sighting seen, int rank) {
      const order when = next(wait, rank);
      world.queue_.emplace(when, [=, &all = world.sightings] { all.emplace(when, seen.digest); });
    }

    void ask_after(mw::ticks wait, mw::ref<Pawn> to, challenge question, u32 tag, int rank) {
      const mw::ref<Pawn> asker = self();
      world.schedule(
          next(wait, rank), to.handle.id,
          [=](Pawn& pawn, context& cx) { cx.send(asker, mw::response<challenge>{pawn.on(cx, question), tag}); },
          [=](context& cx) { cx.send(asker, mw::response<challenge>{0, tag, mw::outcome::stopped}); });
    }
  };

  void schedule(const order& when, u32 id, const std::function<void(Pawn&, context&)>& handle,
                const std::function<void(context&)>& refuse = {}) {
    queue_.emplace(when, [=, this] {
      const auto [time, rank, sender, number] = when;
      resident& receiver = actors[id - 1];
      auto stand_in = mw::detail::identity::standing_in(
          mw::detail::stamp::make(time, static_cast<mw::priority>(rank), sender, number), 0, clock_.seed);
      context cx{*this, id, time, receiver.is_alive ? receiver.self : stand_in};
      ++(receiver.is_alive ? handled : dead_letters);
      if (receiver.is_alive) return handle(receiver.state, cx);
      if (refuse) refuse(cx);
    });
  }

  mw::clock_options clock_;
  u32 count_;
  u64 host_sent_ = 0;
  std::multimap<order, std::function<void()>> queue_;
};

}  // namespace test
