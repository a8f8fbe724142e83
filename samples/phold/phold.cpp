#include "phold/phold.hpp"

#include <mailwarp/mailwarp.hpp>

namespace samples::phold {

struct start {};

struct hop {
  u32 sender;
  u32 number;  ///< Among the sender's.

  [[nodiscard]] MAILWARP_FN u64 rank() const { return u64{sender} << 32 | number; }
  [[nodiscard]] MAILWARP_FN u32 fingerprint(mw::ticks time, u32 receiver) const {
    return mix(mix(mix(sender + fold_seed(time)) + number) + receiver);
  }
};

/// It checks the run as it goes, at any size: events must come in their order, and over all processes what has
/// been handled must cancel what has been sent.
struct process {
  using accepts = mw::messages<start, hop>;
  mw::shared<job> rules;
  mw::ticks last_time = 0;
  u64 last_rank = 0;
  u64 digest = 0;
  u32 sent = 0;
  u32 balance = 0;

  MAILWARP_FN void on(auto& cx, start) {
    const job work = mw::read(cx, rules)[0];
    for (u32 i = 0; i < work.events; ++i) schedule(cx, work, cx.index());
  }

  MAILWARP_FN void on(auto& cx, hop m) {
    if (cx.now() < last_time || (cx.now() == last_time && m.rank() <= last_rank)) cx.fail("an event came out of order");
    last_time = cx.now();
    last_rank = m.rank();
    const u32 fingerprint = m.fingerprint(cx.now(), cx.index());
    balance -= fingerprint;
    digest = digest * 0x100000001b3 + fingerprint;
    const job work = mw::read(cx, rules)[0];
    const bool leaves = work.remote == 1 || cx.random().uniform() < work.remote;
    const u32 anyone = cx.random().below(cx.group().size());
    schedule(cx, work, leaves ? anyone : cx.index());
  }

 private:
  MAILWARP_FN void schedule(auto& cx, const job& work, u32 receiver) {
    const double beyond = cx.random().exponential(static_cast<double>(work.mean - work.lookahead));
    const mw::ticks wait = work.lookahead + static_cast<mw::ticks>(::rint(beyond));
    const hop next{cx.index(), sent++};
    if (cx.now() + wait < work.until) balance += next.fingerprint(cx.now() + wait, receiver);
    cx.send_after(wait, cx.group()[receiver], next);
  }
};

model::model(const job& work, const settings& common) {
  if (work.mean < work.lookahead) throw std::invalid_argument("--mean must be at least --lookahead, the least delay");
  if (std::isnan(work.remote) || work.remote < 0 || work.remote > 1)
    throw std::invalid_argument("--remote must be from 0 to 1");
  sim_ = std::make_shared<mw::simulation<process>>(mw::clock_options{work.lookahead, common.seed}, common.system);
  processes_ = sim_->spawn_group(work.actors, process{sim_->share(std::array{work})});
  sim_->send(processes_, start{});
  sim_->run_until(std::min<mw::ticks>(1, work.until));
}

void model::check(report& result) const {
  result.ok = sim_->reduce(processes_, 0U, &process::balance) == 0;
  result.checksum = sim_->reduce(processes_, u64{0}, &process::digest);
}

report run_sample(const job& work, const settings& common) {
  const model all(work, common);
  mw::simulator& sim = all.simulator();
  report result = measure(sim, [&] {
    keep_going([&](mw::duration limit) { return sim.run_until(work.until, limit); },
               [&] { return "at tick " + std::to_string(sim.now()); });
  });
  all.check(result);
  result.figures = {{"windows", sim.statistics().windows}};
  return result;
}

}  // namespace samples::phold
