#include "skynet/skynet.hpp"

#include <mailwarp/mailwarp.hpp>

namespace samples::skynet {

struct subtotal {
  u64 sum;
};

struct node {
  static constexpr auto uses = mw::life_cycle;
  using accepts = mw::messages<subtotal>;
  mw::address<subtotal> parent;
  u32 first;
  u32 leaves;
  u32 fan_out;
  u32 waiting = 0;
  u64 sum = 0;

  MAILWARP_FN void on_start(auto& cx) {
    if (leaves == 1) return finish(cx, first);
    const u32 share = (leaves - 1) / fan_out + 1;
    for (u64 done = 0; done < leaves; done += share, ++waiting) {
      const auto left = static_cast<u32>(leaves - done);
      const node child{cx.self(), first + static_cast<u32>(done), left < share ? left : share, fan_out};
      if (share == 1) {
        cx.spawn(child);  // A leaf has too little to do to be worth a journey.
      } else {
        cx.spawn_anywhere(child);
      }
    }
  }

  MAILWARP_FN void on(auto& cx, subtotal m) {
    sum += m.sum;
    if (--waiting == 0) finish(cx, sum);
  }

  MAILWARP_FN void finish(auto& cx, u64 total) const {
    cx.send(parent, subtotal{total});
    cx.stop();
  }
};

std::vector<report> run_repeatedly(const job& work, const settings& common, u32 times) {
  mw::system<node> sys(common.system);
  const auto port = sys.open_port<subtotal>();
  std::vector<report> runs(times);
  u64 spawned_before = 0;
  for (report& result : runs) {
    result = run_until_idle(sys, common, [&] { sys.ask_spawn(node{port, 0, work.leaves, work.fan_out}).get(); });
    const mw::statistics after = sys.statistics();
    result.checksum = port.receive().sum;
    result.ok = result.checksum == u64{work.leaves} * (work.leaves - 1) / 2 && after.actors == 0;
    result.figures = {{"spawned", after.spawned - std::exchange(spawned_before, after.spawned)}};
  }
  return runs;
}

}  // namespace samples::skynet
