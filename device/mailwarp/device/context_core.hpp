// The part of `cx` that views, steps and the dispatcher use. Handlers have no need of it.
#pragma once

#include <mailwarp/actor/view.hpp>
#include <mailwarp/device/event_post.hpp>
#include <mailwarp/device/life.hpp>
#include <mailwarp/device/residence.hpp>
#include <new>

namespace mailwarp::detail {

template <class Actor>
inline constexpr u32 lanes_of = warp_actor<Actor> ? warp_lanes : 1;

template <class Program, class Actor, class Team>
class context_core {
 public:
  static constexpr u32 lanes = lanes_of<Actor>;
  using lane_set = typename Team::template lane_set<lanes>;
  using poster_type = std::conditional_t<Program::has_clock, event_poster<Team>, poster<Team>>;

  /// `failure` is room for the reason of a failure.
  MAILWARP_INLINE context_core(const poster_type& out, lane_set members, const residence<Program, Actor>& home,
                               fault_report& failure)
      : out_(out), lanes_(members), home_(home), failure_(failure) {}
  context_core(const context_core&) = delete;
  context_core& operator=(const context_core&) = delete;

  [[nodiscard]] MAILWARP_INLINE ref<Actor> self() const { return {own_handle(home_.id)}; }

  [[nodiscard]] MAILWARP_INLINE view<u8> own_memory() const {
    return {home_.memory(), home_.memory_bytes(), owner_of_views()};
  }
  [[nodiscard]] MAILWARP_INLINE view_owner owner_of_views() const {
    return {culprit(out_.sender()), address_of(&partition().signals->bad_index)};
  }
  [[nodiscard]] MAILWARP_INLINE u64 shared_address(u32 slot) const { return partition().actors.shared[slot]; }
  [[nodiscard]] MAILWARP_INLINE const lane_set& team_lanes() const { return lanes_; }

  template <class A>
  [[nodiscard]] MAILWARP_INLINE ref<A> find_singleton(std::type_identity<A> /*type*/) const {
    constexpr u32 index = index_in<A, typename Program::singletons>;
    static_assert(index < Program::singletons::size,
                  "mailwarp: mw::the<A> needs a singleton that is listed in mw::system<...>");
    return {pointer_to<const handle>(shared_address(singletons_slot))[index]};
  }

  // Around the handler.
  MAILWARP_INLINE void begin_probe(const word& first, const word* words, bool is_replay) {
    if (!out_.at().is_probed()) return;
    seen_ = lanes_.once(
        [&] { return partition().probes->begin(out_.at().index, out_.sender(), first, words, out_.now(), is_replay); });
  }
  MAILWARP_INLINE void end_probe(bool is_counted) const {
    if (Team::has_probes && seen_.start != 0 && lanes_.leads())
      partition().probes->end(seen_, out_.at().index, out_.sender(), is_on_card() ? lanes : 1, is_counted);
  }

  /// Once every lane has decoded the message, a send may overwrite its `words`.
  MAILWARP_INLINE void offer_slots(u32 words) {
    lanes_.sync();
    // A replayed message has no slots, and its sends must not be overtaken by one that takes the next message's.
    if constexpr (Program::has_clock || !has_feature<Actor, stash>) out_.offer_slots(words);
  }

  MAILWARP_INLINE void finish_sends() { out_.finish(); }

  /// Before all lanes send, and after they have made `letters` letters.
  MAILWARP_INLINE void share_outbox([[maybe_unused]] u32 letters) {
    out_.share(lanes_.any(out_.has_spilled()));
    if constexpr (Program::has_clock) out_.me().sent = lanes_.once([&] { return out_.me().sent + letters; });
  }

  template <class M>
  MAILWARP_INLINE void send_from_lane([[maybe_unused]] u32 index, const letter<M>& mail) {
    check_sendable<M>();
    if (mail.to.handle.id == 0 && mail.to.handle.generation() == 0) return;
    const auto sealed = codec<M>::encode(mail.to.handle, mail.message);
    trace_send(sealed);
    if constexpr (Program::has_clock) {
      out_.post_ahead(index, sealed);
    } else {
      out_.post(sealed);
    }
  }

  template <class Request>
  MAILWARP_INLINE void answer(promise<Request> asker, const reply_value<Request>& value, outcome status) {
    post_once(codec<response<Request>>::encode(asker.asker, {value, asker.tag, status}));
  }

  MAILWARP_INLINE void count_open(u32 change) {
    if (lanes_.leads()) Team::add(out_.at().space.books.open_requests, change);
  }

  [[nodiscard]] MAILWARP_INLINE outcome status() const { return failed_ ? outcome::failed : outcome::replied; }
  [[nodiscard]] MAILWARP_INLINE bool has_spilled() const { return out_.has_spilled(); }
  [[nodiscard]] MAILWARP_INLINE bool must_pause() const { return out_.must_pause(); }
  [[nodiscard]] MAILWARP_INLINE bool is_stopping() const { return stopping_; }

  template <class A>
  MAILWARP_INLINE ref<A> create(const A& state, const birth& how) {
    constexpr u32 kind = 1 + index_in<A, typename Program::spawnable>;
    static_assert(kind <= Program::spawnable::size,
                  "mailwarp: to be spawned by a handler, a type must be listed in mw::system<...> and have `uses = "
                  "mw::life_cycle`");
    static_assert(record_bytes<Program, A> <= 32 * 1024,
                  "mailwarp: an actor that a handler spawns can have at most 32 KiB of state");
    if (how.memory > max_child_memory) {
      fail_with("a handler can give an actor at most 192 KiB of memory");
      return {};
    }
    const u32 size_class = class_for(how.memory);
    const auto stride = static_cast<u32>(
        how.memory == 0 ? record_bytes<Program, A> : memory_offset(record_bytes<Program, A>) + class_bytes(size_class));
    const allocation got = lanes_.once([&] { return heap::allocate(blocks(), kind, size_class, stride); });
    // The system is ending. Sends to a null ref would add faults that could reach the host before the cause.
    if (got.owner == nullptr) return {handle::make(closed_port, 0, Program::template first_handler<A>)};
    const u64 record = got.owner->address(got.slot);
    lanes_.each((how.memory + 15) / 16,
                [&](u32 i) { pointer_to<word>(record + memory_offset(record_bytes<Program, A>))[i] = {}; });
    const ref<A> child{lanes_.once([&] {
      // The last actor here left no watchers, timers or stash.
      control& controls = *pointer_to<control>(record + control_offset<A>);
      const u32 generation = team_wide(controls.life).load(memory_order_relaxed) >> control::generation_shift;
      new (pointer_to<A>(record)) A(state);
      controls.memory_bytes = how.memory;
      if constexpr (Program::has_clock) *pointer_to<identity>(record + identity_offset<A>) = out_.me().beget();
      if (how.supervisor) change_watchers(blocks(), controls, {how.supervisor, how.tag, watching::supervises});
      team_wide(controls.life).store(generation << control::generation_shift, memory_order_relaxed);
      Team::add(out_.at().space.counts.spawned, 1);
      return handle::make(got.owner->first_id + got.slot, generation, Program::template first_handler<A>);
    })};
    if constexpr (has_start_hook<A>) post_once(codec<wake>::encode(hidden_receiver<wake>(child), {}));
    return child;
  }

  MAILWARP_INLINE void obey(wake /*order*/) {}
  MAILWARP_INLINE void obey(stop_order /*order*/) { stopping_ = true; }
  MAILWARP_INLINE void obey(const watch& order) {
    lanes_.each(1, [&](u32) { change_watchers(blocks(), home_.controls(), order); });
  }

  MAILWARP_INLINE own_timers::cancellation cancel_timer(u32 number) {
    return lanes_.once([&] { return own_timers::cancel(own_clock(), number); });
  }

  /// Tells the watcher of an actor that had ended before it asked.
  MAILWARP_INLINE void answer_late(const watch& order) {
    if (order.how != watching::ceases && lanes_.leads())
      send_down(out_.way_to_watchers(), order, self().handle, nullptr);
  }

  /// A failure whose supervisor has stopped is the host's after all.
  MAILWARP_INLINE void pass_on_failure(const down& notice) {
    if (notice.supervised_handler == 0 || !lanes_.leads()) return;
    courier out = out_.slow_way();
    out.sender = {notice.who.id, notice.supervised_handler};
    report_failure(out, notice.reason);
  }

  /// Counts the message that is being handled as a dead letter.
  MAILWARP_INLINE void note_dead_letter(bool tells_observer) {
    if (!lanes_.leads()) return;
    Team::add(out_.at().space.counts.dead_letters, 1);
    const handle observer = partition().actors.dead_letter_observer;
    if (tells_observer && observer.id != 0) out_.post(codec<dead_letter>::encode(observer, dead_letter{out_.sender()}));
  }

  /// After the last handler and the stop hook. What was stashed is replayed, to become dead letters.
  MAILWARP_INLINE void end_life() {
    lanes_.each(1, [&](u32) {
      control& controls = home_.controls();
      if constexpr (has_feature<Actor, timers>) {
        while (controls.timers != nullptr) own_timers::cancel(own_clock(), controls.timers->number);
      }
      if constexpr (has_feature<Actor, stash>) replay_stash(controls);
      const char* const reason = failed_ ? failure_.text : nullptr;
      const bool is_supervised =
          controls.watchers != nullptr && tell_watchers(out_.way_to_watchers(), controls, self().handle, reason);
      if (failed_ && !is_supervised) report_failure(out_.slow_way(), reason);
      team_wide(controls.life)
          .store((out_.sender().generation() + 1) << control::generation_shift | control::stopped,
                 memory_order_relaxed);
      Team::add(out_.at().space.counts.stopped, 1);
    });
  }

 protected:
  [[nodiscard]] MAILWARP_INLINE const partition_view& partition() const { return out_.at().home; }
  [[nodiscard]] MAILWARP_INLINE heap blocks() const { return {partition(), out_.at().index, out_.sender()}; }
  [[nodiscard]] MAILWARP_INLINE own_timers own_clock() const {
    return {partition(), out_.at().index, out_.sender(), home_.controls()};
  }

  [[nodiscard]] MAILWARP_INLINE handle own_handle(u32 id) const {
    return handle::make(id, has_feature<Actor, life_cycle> ? out_.sender().generation() : 0,
                        Program::template first_handler<Actor>);
  }

  template <class Envelope>
  MAILWARP_INLINE void post_once(const Envelope& mail) {
    if (!lanes_.leads()) return;
    trace_send(mail);
    out_.post(mail);
  }

  template <class Envelope>
  MAILWARP_INLINE void trace_sends(const receivers& to, const Envelope& mail) const {
    if (!is_traced()) return;
    const Envelope copy = mail;  // Keeps `mail` in registers on the usual path.
    partition().probes->note_sends(seen_.record, to, copy.words, out_.arrival());
  }
  template <class Envelope>
  MAILWARP_INLINE void trace_send(const Envelope& mail) const {
    trace_sends({0, receiver_in(mail.words[0]), 1, 0}, mail);
  }
  [[nodiscard]] MAILWARP_INLINE bool is_traced() const { return Team::has_probes && seen_.record != 0; }

  MAILWARP_INLINE void fail_with(const char* reason) {
    if constexpr (has_feature<Actor, life_cycle>) {
      if (!failed_) copy_text(failure_.text, reason);
      stopping_ = true;
    } else if (lanes_.leads()) {
      report_failure(out_.slow_way(), reason);
    }
    failed_ = true;
  }

  poster_type out_;
  lane_set lanes_;
  const residence<Program, Actor>& home_;
  fault_report& failure_;
  probe::sighting seen_{};
  bool failed_ = false;
  bool stopping_ = false;
};

}  // namespace mailwarp::detail
