#include "functors/functors.hpp"

#include <mailwarp/mailwarp.hpp>

namespace samples::functors {

struct start {};

/// Passes each result to the next call.
struct client {
  using accepts = mw::messages<start, mw::response<scrambler::call>>;
  mw::group<scrambler> farm;
  u32 left;
  u32 value;

  MAILWARP_FN void on(auto& cx, start) {
    value += cx.index();
    call(cx);
  }

  MAILWARP_FN void on(auto& cx, mw::response<scrambler::call> answer) {
    value = answer.value + 1;
    if (--left != 0) call(cx);
  }

  MAILWARP_FN void call(auto& cx) const { cx.ask(farm[below(mix(~value), farm.size())], scrambler::call{value}); }
};

using farm_system = mw::system<scrambler, client>;

std::shared_ptr<mw::runtime> make_system(const mw::options& options) { return std::make_shared<farm_system>(options); }

std::shared_ptr<mw::runtime> restore_system(const mw::checkpoint& saved, const mw::options& options) {
  return std::make_shared<farm_system>(saved, options);
}

report run_sample(const job& work, const settings& common) {
  const std::shared_ptr<mw::runtime> sys = make_system(common.system);
  const u32 seed = fold_seed(common.seed);
  const auto farm = sys->spawn_group(work.functors, scrambler{});
  const auto clients = sys->spawn_group(work.clients, client{farm, work.calls, seed});

  report result = run_until_idle(*sys, common, [&] { sys->send(clients, start{}); });

  const std::vector<client> finished = sys->read(clients);
  const u64 wrong = parallel_sum(work.clients, [&](u64 i) -> u64 {
    u32 expected = seed + static_cast<u32>(i);
    for (u32 call = 0; call < work.calls; ++call) expected = mix(expected) + 1;
    return finished[i].value == expected && finished[i].left == 0 ? 0 : 1;
  });
  for (const client& each : finished) result.checksum += each.value;
  result.ok = wrong == 0;
  return result;
}

}  // namespace samples::functors
