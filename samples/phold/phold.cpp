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

model::model(const job& work, const settings& common, bool may_be_saved)
    : until_(work.until), is_open_ended_(may_be_saved) {
  if (work.mean < work.lookahead) throw std::invalid_argument("--mean must be at least --lookahead, the least delay");
  if (std::isnan(work.remote) || work.remote < 0 || work.remote > 1)
    throw std::invalid_argument("--remote must be from 0 to 1");
  sim_ = std::make_shared<mw::simulation<process>>(mw::clock_options{work.lookahead, common.seed}, common.system);
  job rules = work;
  if (is_open_ended_) rules.until = mw::end_of_time;
  processes_ = sim_->spawn_group(work.actors, process{sim_->share(std::array{rules})});
  sim_->send(processes_, start{});
  sim_->run_until(std::min<mw::ticks>(1, work.until));
}

model::model(const mw::checkpoint& saved, const settings& common)
    : sim_(std::make_shared<mw::simulation<process>>(saved, common.system)) {
  std::tie(processes_, until_) = saved.extras<mw::group<process>, mw::ticks>();
}

void model::check(report& result) const {
  result.checksum = sim_->reduce(processes_, u64{0}, &process::digest);
  if (is_open_ended_) {  // The pending events count as sent. They run too, and what they send is late and not counted.
    constexpr mw::ticks beyond_all = u64{1} << 62;
    const auto last_rules = sim_->share(std::array{job{.lookahead = beyond_all, .mean = beyond_all, .until = 0}});
    std::vector<process> states = sim_->read(processes_);
    for (process& each : states) each.rules = last_rules;
    sim_->write(processes_, states);
    sim_->run_until(sim_->now() + beyond_all);
  }
  result.ok = sim_->reduce(processes_, 0U, &process::balance) == 0;
}

report run_sample(const order& wanted, const settings& common) {
  job work = wanted.work;
  work.until = wanted.until.value_or(work.until);
  const model all = common.restore.empty() ? model(work, common, !common.save.empty())
                                           : model(mw::checkpoint(common.restore), common);
  const mw::ticks until = wanted.until.value_or(all.until());
  mw::simulator& sim = all.simulator();
  report result = measure(sim, common, [&] {
    keep_going([&](mw::duration limit) { return sim.run_until(until, limit); },
               [&] { return "at tick " + std::to_string(sim.now()); });
  });
  save_if_asked(sim, common, [&] { all.save(common.save, until); });
  const mw::statistics counts = sim.statistics();
  result.earlier = counts.messages - std::min(counts.messages, counts.actors) - result.messages;  // Without the starts.
  result.figures = {{"windows", counts.windows}};
  all.check(result);
  return result;
}

}  // namespace samples::phold
