// The `cx` that a handler is given.
#pragma once

#include <mailwarp/device/context_core.hpp>

namespace mailwarp::detail {

template <class Program, class Actor, class Team>
class context : public context_core<Program, Actor, Team> {
  using core = context_core<Program, Actor, Team>;
  using core::home_;
  using core::lanes_;
  using core::out_;
  using core::post_once;

 public:
  using core::self;

  MAILWARP_INLINE context(const typename core::poster_type& out, typename core::lane_set members,
                          const residence<Program, Actor>& home, fault_report& failure)
      : core(out, members, home, failure) {}

  /// The group that this actor was spawned in. An actor spawned alone is a group of one.
  [[nodiscard]] MAILWARP_INLINE mailwarp::group<Actor> group() const {
    return {this->own_handle(home_.group.first), home_.group.size};
  }
  /// This actor's place in `group()`.
  [[nodiscard]] MAILWARP_INLINE u32 index() const { return home_.id - home_.group.first; }

  // Sending.

  template <class To, class M>
  MAILWARP_INLINE void send(To to, const M& message) {
    post_once(sealed(receiver_of<M>(to), message));
  }

  template <class A, class M>
  MAILWARP_INLINE void send(mailwarp::group<A> to, const M& message) {
    const auto mail = sealed({}, message);
    if (!lanes_.leads()) return;
    // An empty group of nobodies is a slice that was out of range, and its one nobody reports that.
    const u32 count = to.first().id == 0 && to.first().generation() != 0 ? 1 : to.size();
    this->trace_sends({0, receiver_of<M>(ref<A>{to.first()}), count, 1}, mail);
    MAILWARP_NO_UNROLL
    for (group_parts rest{receiver_of<M>(ref<A>{to.first()}), count}; rest.count != 0;)
      out_.post_to_many(rest.take(this->partition().actors.shift_of(to.first().id)), mail, list_life::always);
    if constexpr (Program::has_clock) ++out_.me().sent;
  }

  /// Sends to each ref or address in `list`, which the handler must not change afterwards.
  template <class To, bool Direct, class M>
  MAILWARP_INLINE void send(view<To, Direct> list, const M& message) {
    // Before the team would come to read it, a stopped actor's memory may be reused, and a simulation replays a stash.
    constexpr bool may_change =
        has_feature<Actor, life_cycle> || (Program::has_clock && has_feature<Actor, mailwarp::stash>);
    constexpr list_life life = std::is_const_v<To> ? list_life::always
                               : may_change        ? list_life::handler
                                                   : list_life::pause;
    const receivers to{address_of(list.data()), receiver_of<M>(std::remove_const_t<To>{}), list.size(), 0};
    if (lanes_.leads()) {
      const auto mail = sealed({}, message);
      this->trace_sends(to, mail);
      out_.post_to_many(to, mail, life);
    }
    if constexpr (Program::has_clock) ++out_.me().sent;
  }

  /// This actor will receive a `response<Request>` that carries `tag`.
  template <class To, class Request>
  MAILWARP_INLINE void ask(To to, const Request& message, u32 tag = 0) {
    ask_at(receiver_of<Request>(to), message, tag);
  }

  /// Answers a request that a handler kept.
  template <class Request>
  MAILWARP_INLINE void reply(promise<Request> kept, const reply_value<Request>& value = {}) {
    this->count_open(~0U);
    this->answer(kept, value, outcome::replied);
  }

  /// Hands a request on, so that `to` answers the first asker.
  template <class To, class Request>
  MAILWARP_INLINE void forward(To to, const Request& message, promise<Request> kept) {
    this->count_open(~0U);
    post_once(codec<Request>::encode(receiver_of<Request>(to), message, kept));
  }

  // Reporting.

  /// The handler goes on, and a reply that it returns is marked failed. An actor with a life cycle
  /// then stops. Unless it is supervised, the host gets an error.
  MAILWARP_INLINE void fail(const char* reason) { this->fail_with(reason); }

  /// The host puts the values, which are numbers, in place of each `{}`.
  template <class... Values>
  MAILWARP_INLINE void log(const char* format, Values... values) {
    static_assert(sizeof...(Values) <= log_line::max_values && (std::is_arithmetic_v<Values> && ...),
                  "mailwarp: cx.log takes up to 8 numbers");
    if (!lanes_.leads()) return;
    log_line line{out_.sender(), {log_kind<Values>()...}, {log_bits(values)...}, {}};
    copy_text(line.text, format);
    out_.slow_way().send_body({log_port, 0}, line);
  }

  // With `mw::life_cycle`.

  /// Spawns on this worker, at once.
  template <class A>
  MAILWARP_INLINE ref<A> spawn(const A& state, const child_options& how = {}) {
    return this->create(state, birth_of(how));
  }

  /// Spawns on any worker of any partition. The child introduces itself, from `on_start`, if it wants to.
  template <class A>
  MAILWARP_INLINE void spawn_anywhere(const A& state, const child_options& how = {}) {
    post_once(codec<creation<A>>::encode(any_nursery<creation<A>>(), {state, birth_of(how)}));
  }

  /// The same, but this actor gets the ref, in a `response<spawning<A>>` with `how.tag`.
  template <class A>
  MAILWARP_INLINE void ask_spawn(const A& state, const child_options& how = {}) {
    ask_at(any_nursery<spawning<A>>(), spawning<A>{state, birth_of(how)}, how.tag);
  }

  /// Stops this actor when the handler returns.
  MAILWARP_INLINE void stop() {
    static_assert(has_feature<Actor, life_cycle>,
                  "mailwarp: an actor that stops needs `static constexpr auto uses = mw::life_cycle`");
    this->obey(stop_order{});
  }

  /// Stops another, after this actor's earlier mail to it.
  template <class A>
  MAILWARP_INLINE void stop(ref<A> other) {
    post_once(codec<stop_order>::encode(hidden_receiver<stop_order>(other), {}));
  }

  /// This actor will get one `mw::down` with `tag` when `other` ends, or at once if it has.
  template <class A>
  MAILWARP_INLINE void monitor(ref<A> other, u32 tag = 0) {
    watch_over(other, tag, watching::monitors);
  }
  /// The same, and a failure of `other` stays from the host.
  template <class A>
  MAILWARP_INLINE void supervise(ref<A> other, u32 tag = 0) {
    watch_over(other, tag, watching::supervises);
  }
  /// Undoes either. A `down` may already be on its way.
  template <class A>
  MAILWARP_INLINE void demonitor(ref<A> other) {
    watch_over(other, 0, watching::ceases);
  }

  /// The time since some moment, by this partition's clock. In a simulation, a tick counts as a nanosecond.
  [[nodiscard]] MAILWARP_INLINE delay clock() const {
    if constexpr (Program::has_clock)
      return {out_.now()};
    else
      return {lanes_.once([&] { return this->partition().now(); })};
  }

  // In a simulation. There, all that the other functions send arrives after the lookahead.

  /// The time of the event that is being handled.
  [[nodiscard]] MAILWARP_INLINE ticks now() { return clocked_out().now(); }
  [[nodiscard]] MAILWARP_INLINE ticks lookahead() { return clocked_out().at().home.clock.lookahead; }
  /// This actor's own stream.
  [[nodiscard]] MAILWARP_INLINE random_stream& random() { return clocked_out().me().dice; }

  /// `wait` must be at least the lookahead, unless `to` is this actor or a port.
  template <class To, class M>
  MAILWARP_INLINE void send_after(ticks wait, To to, const M& message, priority rank = 0) {
    clocked_out().delayed(wait, rank, [&] { send(to, message); });
  }

  template <class To, class Request>
  MAILWARP_INLINE void ask_after(ticks wait, To to, const Request& message, u32 tag = 0, priority rank = 0) {
    clocked_out().delayed(wait, rank, [&] { ask(to, message, tag); });
  }

  template <class Request>
  MAILWARP_INLINE void reply_after(ticks wait, promise<Request> kept, const reply_value<Request>& value = {},
                                   priority rank = 0) {
    clocked_out().delayed(wait, rank, [&] { reply(kept, value); });
  }

  // With `mw::timers`.

  template <class To, class M>
  MAILWARP_INLINE timer send_after(delay wait, To to, const M& message) {
    return set_timer(sealed(receiver_of<M>(to), message), wait, {});
  }

  template <class To, class M>
  MAILWARP_INLINE timer send_every(delay period, To to, const M& message) {
    if (period.nanoseconds != 0)
      return set_timer(sealed(receiver_of<M>(to), message), period, {.period = period.nanoseconds});
    fail("a periodic timer needs a period above zero");
    return {};
  }

  /// Returns false if the timer has fired for the last time, or been cancelled, already.
  MAILWARP_INLINE bool cancel(timer set) {
    require_timers();
    return this->cancel_timer(set.number).was_there;
  }

  /// If no reply has been handled after `timeout`, the response is `outcome::timed_out` instead.
  template <class To, class Request>
  MAILWARP_INLINE void ask(To to, const Request& message, u32 tag, delay timeout) {
    require_timers();
    const handle asker = own_receiver<Request, timed<response<Request>>>();
    const auto expiry = codec<response<Request>>::encode(asker, {blank<reply_value<Request>>(), 0, outcome::timed_out});
    const timer guard = set_timer(expiry, timeout, {.tag = tag, .guards_request = true});
    post_once(codec<Request>::encode(receiver_of<Request>(to), message, {asker, guard.number}));
  }

  // With `mw::stash`.

  /// Sets a message aside until `unstash`.
  template <class M>
  MAILWARP_INLINE void stash(const M& message) {
    stash_words(sealed(receiver_of<M>(self()), message));
  }

  template <class Request>
  MAILWARP_INLINE void stash(const Request& message, promise<Request> kept) {
    stash_words(codec<Request>::encode(receiver_of<Request>(self()), message, kept));
  }

  /// What was stashed, or the oldest `most` of that, is handled next, in order, before any other mail.
  MAILWARP_INLINE void unstash(u32 most = whole_stash) {
    require_stash();
    if (home_.controls().first_stashed == nullptr) return;
    lanes_.each(1, [&](u32) { replay_stash(home_.controls(), most); });
    if constexpr (!Program::has_clock) post_once(codec<wake>::encode(hidden_receiver<wake>(self()), {}));
  }

 private:
  MAILWARP_INLINE auto& clocked_out() {
    static_assert(Program::has_clock, "mailwarp: virtual time needs mw::simulation<...>, not mw::system<...>");
    return out_;
  }
  MAILWARP_INLINE static void require_timers() {
    static_assert(has_feature<Actor, timers>,
                  "mailwarp: an actor with timers needs `static constexpr auto uses = mw::timers`");
  }
  MAILWARP_INLINE static void require_stash() {
    static_assert(has_feature<Actor, mailwarp::stash>,
                  "mailwarp: an actor that stashes needs `static constexpr auto uses = mw::stash`");
  }

  template <class M>
  MAILWARP_INLINE static typename codec<M>::envelope_type sealed([[maybe_unused]] handle to,
                                                                 [[maybe_unused]] const M& message) {
    check_sendable<M>();
    if constexpr (request<M>) {
      return {};
    } else {
      return codec<M>::encode(to, message);
    }
  }

  template <class Request, class Response>
  [[nodiscard]] MAILWARP_INLINE handle own_receiver() const {
    check_askable<Request>();
    static_assert(accepts<Actor, response<Request>>, "mailwarp: an actor that asks must accept mw::response<Request>");
    return {home_.id, self().handle.key + index_in<Response, handlers_of<Actor>>};
  }

  template <class Request>
  MAILWARP_INLINE void ask_at(handle to, const Request& message, u32 tag) {
    post_once(codec<Request>::encode(to, message, {own_receiver<Request, response<Request>>(), tag}));
  }

  [[nodiscard]] MAILWARP_INLINE birth birth_of(const child_options& how) {
    birth result{how.memory, how.tag, {}};
    if constexpr (accepts<Actor, down>) {
      if (how.supervised) result.supervisor = self();
    } else if (how.supervised) {
      fail("an actor that supervises must accept mw::down");
    }
    return result;
  }

  template <class M>
  [[nodiscard]] MAILWARP_INLINE handle any_nursery() {
    using nursery_type = typename Program::own_nursery;
    static_assert(accepts<nursery_type, M>,
                  "mailwarp: to be spawned elsewhere, a type must be listed in mw::system<...>, have `uses = "
                  "mw::life_cycle`, and have at most 240 bytes");
    const dynamic_view& dynamic = this->partition().dynamic;
    const u32 turn = lanes_.leads() ? Team::add(out_.at().space.books.placements, 1) : 0;
    const u32 id =
        nursery_id(u64{turn} * dynamic.all_workers + dynamic.first_worker + out_.at().index, dynamic.all_workers);
    return handle::make(id, 0,
                        Program::template first_handler<nursery_type> + index_in<M, typename nursery_type::accepts>);
  }

  template <class A>
  MAILWARP_INLINE void watch_over(ref<A> other, u32 tag, watching how) {
    static_assert(accepts<Actor, down>, "mailwarp: an actor that monitors must accept mw::down");
    post_once(codec<watch>::encode(hidden_receiver<watch>(other), {self(), tag, how}));
  }

  template <u32 Words>
  MAILWARP_INLINE timer set_timer(envelope<Words> mail, delay wait, own_timers::schedule when) {
    require_timers();
    mail.words[0] = readdressed(mail.words[0], receiver_in(mail.words[0]), out_.sender());
    return {lanes_.once([&] {
      this->trace_send(mail);
      when.due = time_after(this->partition().now(), wait.nanoseconds);
      Team::lower(out_.at().space.books.next_due, when.due);
      return own_timers::set(this->own_clock(), mail.words, when);
    })};
  }

  template <u32 Words>
  MAILWARP_INLINE void stash_words(const envelope<Words>& mail) {
    require_stash();
    lanes_.each(1, [&](u32) { stash_message(this->blocks(), home_.controls(), mail.words); });
  }
};

}  // namespace mailwarp::detail
