// The `cx` that a handler is given.
#pragma once

#include <mailwarp/actor/view.hpp>
#include <mailwarp/device/post.hpp>

namespace mailwarp::detail {

template <class Actor>
inline constexpr u32 lanes_of = warp_actor<Actor> ? warp_lanes : 1;

template <class Actor, u32 FirstHandler, class Team>
class context {
 public:
  static constexpr u32 lanes = lanes_of<Actor>;
  using lane_set = typename Team::template lane_set<lanes>;

  MAILWARP_INLINE context(const poster<Team>& out, lane_set members) : out_(out), lanes_(members) {}
  context(const context&) = delete;
  context& operator=(const context&) = delete;

  [[nodiscard]] MAILWARP_INLINE ref<Actor> self() const {
    return {handle::make(out_.sender.id, out_.sender.generation(), FirstHandler)};
  }

  /// The group that this actor was spawned in. An actor spawned alone is a group of one.
  [[nodiscard]] MAILWARP_INLINE mailwarp::group<Actor> group() const {
    const extent& home = own_extent();
    if (home.group_size == 0) return self();
    return {handle::make(home.group_first, 0, FirstHandler), home.group_size};
  }

  /// This actor's place in `group()`.
  [[nodiscard]] MAILWARP_INLINE u32 index() const { return out_.sender.id - group().first().id; }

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
    const promise<Request> asker{{self().handle.id, self().handle.key + index_in<response<Request>, typename Actor::accepts>}, tag};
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
    if (lanes_.leads()) poster<Team>::report(out_, fault::failed, reason);
    failed_ = true;
  }

  // The rest serves views, steps and the dispatcher.

  [[nodiscard]] MAILWARP_INLINE view<u8> own_memory() const {
    return {out_.home.actors.record_of(out_.sender.id) + memory_offset(sizeof(Actor)), own_extent().memory_bytes};
  }
  [[nodiscard]] MAILWARP_INLINE u64 shared_address(u32 slot) const { return out_.home.actors.shared[slot]; }
  [[nodiscard]] MAILWARP_INLINE const lane_set& team_lanes() const { return lanes_; }

  template <class M>
  MAILWARP_INLINE void send_from_lane(const letter<M>& mail) {
    check_sendable<M>();
    if (!(mail.to.handle.id == 0 && mail.to.handle.generation() == 0)) {
      has_room_ &= out_.post(codec<M>::encode(mail.to.handle, mail.message));
    }
  }

  template <class Request>
  MAILWARP_INLINE void answer(promise<Request> asker, const reply_value<Request>& value, outcome status) {
    post_once(codec<response<Request>>::encode(asker.asker, {value, asker.tag, status}));
  }

  MAILWARP_INLINE void count_open(u32 change) {
    if (lanes_.leads()) Team::add(out_.space.books.open_requests, change);
  }

  [[nodiscard]] MAILWARP_INLINE outcome status() const { return failed_ ? outcome::failed : outcome::replied; }
  [[nodiscard]] MAILWARP_INLINE bool has_room() const { return has_room_; }

 private:
  [[nodiscard]] MAILWARP_INLINE const extent& own_extent() const { return out_.home.actors.extent_for(out_.sender.id); }

  template <u32 Words>
  MAILWARP_INLINE void post_once(const envelope<Words>& mail) {
    if (lanes_.leads()) has_room_ &= out_.post(mail);
  }

  poster<Team> out_;
  lane_set lanes_;
  bool has_room_ = true;
  bool failed_ = false;
};

}  // namespace mailwarp::detail
