// The `cx` that a handler is given.
#pragma once

#include <mailwarp/actor/view.hpp>
#include <mailwarp/device/post.hpp>

namespace mailwarp::detail {

template <class Actor>
inline constexpr u32 lanes_of = warp_actor<Actor> ? warp_lanes : 1;

/// What the directory says of an actor. It is read once for a chain, and costs nothing where unused.
struct actor_home {
  MAILWARP_INLINE actor_home(const directory& actors, u32 id)
      : record(actors.record_of(id)), memory_bytes(actors.storage_of(id).memory_bytes), group(actors.group_of(id)) {
    if (group.size == 0) group = {id, 1};
  }

  u64 record;
  u32 memory_bytes;
  id_range group;
};

template <class Actor, u32 FirstHandler, class Team>
class context {
 public:
  static constexpr u32 lanes = lanes_of<Actor>;
  using lane_set = typename Team::template lane_set<lanes>;

  MAILWARP_INLINE context(const poster<Team>& out, lane_set members, const actor_home& home)
      : out_(out), lanes_(members), home_(home) {}
  context(const context&) = delete;
  context& operator=(const context&) = delete;

  [[nodiscard]] MAILWARP_INLINE ref<Actor> self() const {
    return {handle::make(me().receiver.id, me().receiver.generation(), FirstHandler)};
  }

  /// The group that this actor was spawned in. An actor spawned alone is a group of one.
  [[nodiscard]] MAILWARP_INLINE mailwarp::group<Actor> group() const {
    return {handle::make(home_.group.first, 0, FirstHandler), home_.group.size};
  }

  /// This actor's place in `group()`.
  [[nodiscard]] MAILWARP_INLINE u32 index() const { return me().receiver.id - group().first().id; }

  template <class To, class M>
  MAILWARP_INLINE void send(To to, const M& message) {
    check_sendable<M>();
    if constexpr (!request<M>) post_once(codec<M>::encode(receiver_of<M>(to), message));
  }

  /// This actor will receive a `response<Request>` that carries `tag`.
  template <class To, class Request>
  MAILWARP_INLINE void ask(To to, const Request& message, u32 tag = 0) {
    check_askable<Request>();
    static_assert(accepts<Actor, response<Request>>, "mailwarp: an actor that asks must accept mw::response<Request>");
    const promise<Request> asker{
        {self().handle.id, self().handle.key + index_in<response<Request>, typename Actor::accepts>}, tag};
    post_once(codec<Request>::encode(receiver_of<Request>(to), message, asker));
  }

  /// Answers a request that a handler kept.
  template <class Request>
  MAILWARP_INLINE void reply(promise<Request> kept, const reply_value<Request>& value = {}) {
    count_open(~0U);
    answer(kept, value, outcome::replied);
  }

  /// Hands a request on, so that `to` answers the first asker.
  template <class To, class Request>
  MAILWARP_INLINE void forward(To to, const Request& message, promise<Request> kept) {
    count_open(~0U);
    post_once(codec<Request>::encode(receiver_of<Request>(to), message, kept));
  }

  /// Reports an error to the host. The handler goes on, and a reply that it returns is marked failed.
  MAILWARP_INLINE void fail(const char* reason) {
    if (lanes_.leads()) out_.report(reason);
    failed_ = true;
  }

  // The rest serves views, steps and the dispatcher.

  [[nodiscard]] MAILWARP_INLINE view<u8> own_memory() const {
    return {home_.record + memory_offset(sizeof(Actor)), home_.memory_bytes};
  }
  [[nodiscard]] MAILWARP_INLINE u64 shared_address(u32 slot) const { return me().home.actors.shared[slot]; }
  [[nodiscard]] MAILWARP_INLINE const lane_set& team_lanes() const { return lanes_; }

  /// Once every lane has decoded the message, a send may overwrite its `words`.
  MAILWARP_INLINE void take_slots(u32 words) {
    lanes_.sync();
    out_.take_slots(words);
  }

  /// Before lanes send on their own: only one could have the message's slots.
  MAILWARP_INLINE void share_outbox() { out_.take_slots(0); }

  template <class M>
  MAILWARP_INLINE void send_from_lane(const letter<M>& mail) {
    check_sendable<M>();
    if (mail.to.handle.id != 0 || mail.to.handle.generation() != 0)
      out_.post(codec<M>::encode(mail.to.handle, mail.message));
  }

  template <class Request>
  MAILWARP_INLINE void answer(promise<Request> asker, const reply_value<Request>& value, outcome status) {
    post_once(codec<response<Request>>::encode(asker.asker, {value, asker.tag, status}));
  }

  MAILWARP_INLINE void count_open(u32 change) {
    if (lanes_.leads()) Team::add(me().space.books.open_requests, change);
  }

  [[nodiscard]] MAILWARP_INLINE outcome status() const { return failed_ ? outcome::failed : outcome::replied; }
  [[nodiscard]] MAILWARP_INLINE bool has_room() const { return out_.has_room(); }

 private:
  [[nodiscard]] MAILWARP_INLINE const sender<Team>& me() const { return out_.from(); }

  template <u32 Words>
  MAILWARP_INLINE void post_once(const envelope<Words>& mail) {
    if (lanes_.leads()) out_.post(mail);
  }

  poster<Team> out_;
  lane_set lanes_;
  const actor_home& home_;
  bool failed_ = false;
};

}  // namespace mailwarp::detail
