// Rounds of a few words, which one warp does alone while the rest of its team waits.
//
// The warp stays within the run phase of a round. Between two runs it takes a turn: it writes the outbox, and makes
// the next batch. Where anything is unusual it stops, and leaves the outbox and the inbox for the team to go on with.
// A lone warp waits for each instruction, so all that can be is done while the atomics are on their way.
#pragma once

#include <mailwarp/device/chain_lists.hpp>
#include <mailwarp/device/flush.hpp>
#include <mailwarp/device/load_meter.hpp>
#include <mailwarp/device/program.hpp>
#include <mailwarp/device/receive.hpp>

namespace mailwarp::detail {

template <class Program, class Team>
class soloist : chain_lists<Program, Team> {
  using base = chain_lists<Program, Team>;
  using base::at_;
  using base::space_;

 public:
  MAILWARP_INLINE explicit soloist(const station<Team>& at) : base(at), lanes_(at.team.template lanes<warp_lanes>()) {}

  /// With an empty batch.
  MAILWARP_INLINE void begin() const {
    lanes_.each(1, [&](u32) {
      empty_batch();
      space_.running = run_kind::solo;
      space_.own_mail_end = no_page;
    });
  }

  /// After the batch has run. Returns whether there is a new one.
  [[nodiscard]] MAILWARP_INLINE bool turn() const {
    lanes_.reunite();
    const auto labels = lanes_.make([&](u32 i) { return space_.labels[i]; });
    const cursor place = space_.books.mail;
    const bool has_read_own_mail = place.slots() == space_.own_mail_end;
    if (((space_.has_unrun | space_.has_spilled) != 0) | (space_.posted > warp_lanes)) return false;
    if (has_read_own_mail && keep_on_chip(labels)) return true;

    const auto claims = lanes_.make([&](u32 i) { return claim_for(labels[i]); });
    const auto first_look = look(place);
    const bool is_deep = keep_books(labels, place);
    return write_outbox(labels, claims) && take_batch(place, first_look, is_deep);
  }

 private:
  using lane_set = typename Team::template lane_set<warp_lanes>;
  static constexpr u32 longest_on_chip = 16'000;  // In work. Then other mail has its turn.
  static constexpr u32 deep_backlog = 8 * warp_lanes;
  static constexpr u32 polls_per_check = 4;

  /// The lane with a bin's first word reserves for the bin.
  struct claim {
    inbox* box;
    u32 words;
    u64 ticket;
  };

  [[nodiscard]] MAILWARP_INLINE claim claim_for(label to) const {
    const bool is_first = (to.bin != none) & (to.rank == 0);
    const u32 bin = is_first ? to.bin : 0;
    claim made{&flusher(at_).shared_inbox_of(bin), is_first ? space_.bin_sizes[bin] : 0, 0};
    if (is_first) made.ticket = made.box->take_ticket(made.words);
    return made;
  }

  [[nodiscard]] MAILWARP_INLINE word* slot_near(cursor place, u32 offset) const {
    return words_at(place.page) + lesser(place.slot + offset, at_.home.pool.page_words - 1);
  }

  [[nodiscard]] MAILWARP_INLINE auto look(cursor place) const {
    return lanes_.make([&](u32 i) { return load_word(slot_near(place, i), lap_at(place.page)); });
  }

  /// Pays for the outbox. Returns whether the team would be quicker with the mail that waits.
  [[nodiscard]] MAILWARP_INLINE bool keep_books(const auto& labels, cursor place) const {
    const bool was_slow = load_meter(at_).elapsed() > Team::round_latency;
    const u32 deep = was_slow ? warp_lanes : deep_backlog;
    const word sounding = load_word(slot_near(place, deep), lap_at(place.page));
    const u32 to_host = lanes_.mask([&](u32 i) { return labels[i].bin == at_.home.host_bin(); });
    const u32 to_others = lanes_.mask([&](u32 i) { return labels[i].bin < at_.home.host_bin(); });
    lanes_.all([&](u32 i) {
      prefetch(slot_near(place, deep + 2 * i));
      if (i != 0) return;
      at_.ask_about_leave();
      // The credit that is kept goes back with a release, after the host's mail.
      at_.settle(space_.received, count_ones(to_others), to_host != 0 ? 1 : 0);
      space_.received = 0;
      load_meter(at_).stop();
    });
    return lanes_.any(sounding.lap() == lap_at(place.page));
  }

  /// Returns false if some bins found no page.
  [[nodiscard]] MAILWARP_INLINE bool write_outbox(const auto& labels, const auto& claims) const {
    const auto mail = lanes_.make([&](u32 i) { return space_.slots[i]; });
    lanes_.all([&](u32 i) {
      const claim own = claims[i];
      if (own.words == 0) return;
      const u64 slots = space_.bin_slots[labels[i].bin] = own.box->redeem(own.ticket, own.words, at_.home.pool);
      space_.bin_sizes[labels[i].bin] = slots != no_page ? 0 : own.words;
      if (labels[i].bin == at_.index) space_.own_mail_end = slots + own.words * sizeof(word);
    });
    const u32 held = lanes_.mask([&](u32 i) { return !bin_writer(at_).write_word(i, mail[i], labels[i]); });
    if (held == 0) [[likely]]
      return true;
    const u32 paid = held & lanes_.mask([&](u32 i) { return labels[i].bin < at_.home.host_bin(); });
    lanes_.each(1, [&](u32) { space_.books.credit += count_ones(paid); });
    return false;
  }

  /// Makes the outbox the next batch, if it is all for this worker. Its earlier mail to itself must have been read.
  [[nodiscard]] MAILWARP_INLINE bool keep_on_chip(const auto& labels) const {
    const auto mail = lanes_.make([&](u32 i) { return space_.slots[i]; });
    const u32 words = space_.bin_sizes[at_.index];
    const bool is_late = load_meter(at_).elapsed() > longest_on_chip;
    const u32 sent = lanes_.mask([&](u32 i) { return labels[i].bin != none; });
    const u32 all_words = count_ones(sent);
    if (is_late | (sent == 0) | (words != all_words) || needs_warps(sent, mail)) return false;
    lanes_.sync();
    lanes_.all([&](u32 i) {
      if (labels[i].bin != none) space_.slots[labels[i].rank] = mail[i];
      space_.labels[i] = no_label();
      space_.bin_sizes[at_.index] = 0;
    });
    chain(words);
    return true;
  }

  /// Waits for mail. Returns false if the team is needed.
  template <class Words>
  [[nodiscard]] MAILWARP_INLINE bool take_batch(cursor place, Words seen, bool is_deep) const {
    const u32 most = lesser(at_.home.pool.page_words - place.slot, at_.home.batch_words);
    const auto ready_in = [&](const Words& words) {
      return lanes_.mask([&](u32 i) { return (i < most) & (words[i].lap() == lap_at(place.page)); });
    };
    u32 ready = ready_in(seen);
    if (is_deep & (ready == ~0U)) return give_way(true);
    MAILWARP_NO_UNROLL
    for (u32 looks = 0;; ++looks) {
      const u32 plain = ready & ~lanes_.mask([&](u32 i) { return is_marked(seen[i]); });
      const u32 front = plain & ~(plain + 1);
      const u32 ends =
          messages_of<Program>::longest == 1 ? front : front & lanes_.mask([&](u32 i) { return is_last(seen[i]); });
      const bool has_leave = at_.has_leave();
      const bool has_timers = Program::has_timers && at_.are_timers_due();
      const bool is_at_mark = (ready ^ plain) % 2 != 0;
      if (lanes_.any(has_leave | has_timers | is_at_mark) || needs_warps(front, seen)) return give_way(false);
      if (ends != 0) {
        accept(place, seen, bit_width(ends));
        return true;
      }
      if (!is_on_card()) return give_way(false);  // A CPU thread has other stations to serve.
      if (lanes_.leads()) {
        if (looks == 1) at_.give_credit_back();
        at_.ask_about_leave();
      }
      u32 polls = 0;
      MAILWARP_NO_UNROLL
      do {
        ready = ready_in(seen = look(place));
      } while ((ready % 2 == 0) & (++polls < polls_per_check));
    }
  }

  MAILWARP_INLINE void accept(cursor place, const auto& mail, u32 words) const {
    lanes_.all([&](u32 i) {
      space_.slots[i] = mail[i];
      space_.books.mail.slot = place.slot + words;
      space_.received = words;
      load_meter(at_).start();
    });
    chain(words);
  }

  /// Lists the chains among the first `words` slots.
  MAILWARP_INLINE void chain(u32 words) const {
    constexpr u32 last = Team::space_type::batch - 1;
    const auto starts = [&](u32 i) {
      return (i < words) & (messages_of<Program>::longest == 1 || is_first(space_.slots[i]));
    };
    const bool is_for_warp = Program::has_warp_actors && base::is_for_warp(space_.slots[0]);  // Then it is alone.
    lanes_.all([&](u32 i) {
      space_.next[i] = none;
      space_.runs[is_for_warp ? i : last - i] = static_cast<u16>(starts(i) ? i : none);
      space_.chains = is_for_warp ? chain_counts{1, 0} : chain_counts{0, static_cast<u16>(words)};
      space_.batch_end = space_.posted = words;
    });
    if (words == 1) return;

    // A match is slow, and needed only if two targets share a bucket.
    const auto targets = lanes_.make([&](u32 i) { return starts(i) ? target_of(space_.slots[i]) : 0; });
    const auto witness = [&](u32 i) -> u16& { return space_.lists.spare[base::bucket_of(targets[i])]; };
    lanes_.all([&](u32 i) {
      if (targets[i] != 0) witness(i) = static_cast<u16>(i);
    });
    if (lanes_.mask([&](u32 i) { return witness(i) != i && targets[i] != 0; }) == 0) return;
    const auto peers = lanes_.match([&](u32 i) { return targets[i]; });
    lanes_.all([&](u32 i) {
      if (const u32 later = peers[i] >> i >> 1; later != 0)
        space_.next[i] = static_cast<u16>(i + 1 + trailing_zeros(later));
      if (trailing_zeros(peers[i]) != i) space_.runs[last - i] = none;
    });
  }

  /// Whether these words hold a message for a warp actor, and any other.
  [[nodiscard]] MAILWARP_INLINE bool needs_warps(u32 words, const auto& mail) const {
    if (!Program::has_warp_actors) return false;
    const u32 firsts = words & lanes_.mask([&](u32 i) { return is_first(mail[i]); });
    return count_ones(firsts) > 1 && ((firsts & lanes_.mask([&](u32 i) { return base::is_for_warp(mail[i]); })) != 0);
  }

  [[nodiscard]] MAILWARP_INLINE bool give_way(bool is_deep) const {
    lanes_.each(1, [&](u32) {
      empty_batch();
      if (!is_deep) return;
      space_.usual_batch = deep_backlog;
      space_.view.found(deep_backlog);
    });
    return false;
  }

  MAILWARP_INLINE void empty_batch() const {
    space_.batch_end = space_.posted = 0;
    load_meter(at_).start();
  }

  lane_set lanes_;
};

}  // namespace mailwarp::detail
