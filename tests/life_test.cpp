// Spawning and stopping in handlers, monitors and supervisors.
#include <set>

#include "actors/crowds.hpp"
#include "fixture.hpp"

namespace test {
namespace {

using mw::errc;

u64 heap_bytes(mw::runtime& sys) {
  u64 sum = 0;
  for (const mw::partition_statistics& each : sys.statistics().partitions) sum += each.heap_bytes;
  return sum;
}

TEST_CASE_TEMPLATE("hooks run once, and a stopped actor refuses its mail", Mortal, mortal<1>, mortal<32>) {
  const auto sys = make_lively_system(usual_options());
  const auto witness = sys->open_port<add>();
  const auto observer = sys->open_port<mw::dead_letter>();
  sys->observe_dead_letters(observer);
  for (const bool on_device : {false, true}) {
    const mw::ref<Mortal> one = on_device ? sys->ask_spawn(Mortal{witness, 1}).get() : sys->spawn(Mortal{witness, 1});
    CHECK(witness.receive().amount == 1001);
    sys->send(one, add{2});
    sys->send(one, quit{});
    sys->send(one, add{4});
    check_error(errc::stopped, {"stopped"}, [&] { sys->ask(one, total{}).get(); });
    sys->stop(one);
    sys->wait_idle();
    CHECK(witness.receive().amount == 2003);
    CHECK(!witness.try_receive());
    CHECK(observer.receive().was_for(one));
    CHECK(observer.receive().was_for(one));
    CHECK(!observer.try_receive());
  }
  CHECK(sys->statistics().dead_letters == 4);
  CHECK(sys->statistics().stopped == 2);
}

TEST_CASE_TEMPLATE("children start with their state and zeroed memory, and a stale ref reaches no stranger", Parent,
                   parent<1>, parent<32>) {
  for (const mw::options& options : {usual_options(), tiny_options()}) {
    const auto sys = make_lively_system(options);
    const std::vector<breed> plans{{1, 0, 20}, {700, 0, 3}, {40, 33, 5}, {3, 100'000, 3}, {30, 0, 12}, {30, 40, 12}};
    const auto parents = sys->spawn_group(plans.size(), Parent{});
    sys->send_batch(parents, plans);
    sys->wait_idle();
    u64 children = 0;
    for (u32 i = 0; i < plans.size(); ++i) {
      CHECK(sys->read(parents[i]).wrong == 0);
      CHECK(sys->read(parents[i]).refused == plans[i].count * plans[i].waves);
      children += u64{plans[i].count} * plans[i].waves;
    }
    CHECK(sys->statistics().spawned == children);
    CHECK(sys->statistics().stopped == children);
  }
}

TEST_CASE("endless spawning and stopping runs in bounded memory, past the last generation") {
  const auto sys = make_lively_system(unmoving(usual_options()));  // Each worker that the parent came to makes a slab.
  const auto one = sys->spawn(parent<32>{});
  // Only one such child fits in a slab, so its slot wears out soon.
  sys->send(one, churn{20'000, 140'000});
  sys->wait_idle();
  CHECK(sys->statistics().stopped == 20'000);
  CHECK(sys->read(one).wrong == 0);
  CHECK(heap_bytes(*sys) <= u64{1} << 20);
}

TEST_CASE_TEMPLATE("children spawned elsewhere spread over the partitions, and the host can read them", Parent,
                   parent<1>, parent<32>) {
  using child = typename Parent::child;
  constexpr u32 count = 300;
  const auto sys = make_lively_system(unmoving(usual_options()));
  const auto registrar = sys->open_port<mw::ref<child>>();
  sys->send(sys->spawn(Parent{registrar}), scatter_children{count});
  std::set<u32> homes;
  std::set<u64> values;
  mw::ref<child> last;
  for (u32 i = 0; i < count; ++i) {
    last = registrar.receive();
    homes.insert(sys->partition_of(last));
    values.insert(sys->ask(last, total{}).get());
  }
  CHECK(homes.size() == sys->partitions());
  CHECK(values.size() == count);
  sys->write(last, child{.value = 7});
  sys->write_memory(last, std::vector<mw::u8>{1, 2, 3});
  CHECK(sys->ask(last, total{}).get() == 13);
  CHECK(sys->read(last).value == 7);
  CHECK(sys->template read_memory<mw::u8>(last).size() == 3);
  sys->stop(last);
  sys->wait_idle();
  check_error(errc::stopped, {"test::mortal"}, [&] { static_cast<void>(sys->read(last)); });
}

TEST_CASE("a monitor hears once how an actor ended, and an unsupervised failure reaches the host") {
  const auto sys = make_lively_system(usual_options());
  const auto mourner = sys->open_port<mw::down>();
  const auto watcher = sys->spawn(parent<1>{.mourner = mourner});
  const auto watched = sys->spawn_group(3, mortal<1>{});
  for (u32 i = 0; i < 3; ++i) sys->send(watcher, watch_over{watched[i], i, false});
  sys->send(watcher, watch_over{watched[2], 0, true});
  sys->wait_idle();
  sys->stop(watched.slice(2, 1));
  sys->stop(watched[0]);
  const mw::down stopped = mourner.receive();
  CHECK((stopped.is(watched[0]) && stopped.tag == 0 && stopped.how == mw::ending::stopped));

  sys->send(watched[1], crash{});
  check_error(errc::handler_fault, {"test::mortal<1u>[1]", "test::crash", "told to crash"}, [&] { sys->wait_idle(); });
  const mw::down failed = mourner.receive();
  CHECK((failed.is(watched[1]) && failed.how == mw::ending::failed));
  CHECK(std::string(failed.reason) == "told to crash");

  sys->send(watcher, watch_over{watched[0], 5, false});
  CHECK(mourner.receive().tag == 5);
  sys->wait_idle();
  CHECK(!mourner.try_receive());
}

TEST_CASE("a child is supervised from before its start") {
  const auto sys = make_lively_system(usual_options());
  const auto mourner = sys->open_port<mw::down>();
  for (const bool elsewhere : {false, true}) {
    sys->send(sys->spawn(parent<32>{.mourner = mourner}), adopt_stillborn{elsewhere});
    sys->wait_idle();
    const mw::down notice = mourner.receive();
    CHECK(notice.tag == 9);
    CHECK(std::string(notice.reason) == "failed to start");
  }
}

TEST_CASE("a supervisor restarts its child afresh, up to its limit") {
  const auto sys = make_lively_system(usual_options());
  const auto guard = sys->spawn(guardian{.initial = {.value = 10}, .restarts = 2, .within = mw::seconds(3600)});
  for (u32 restart = 0; restart < 2; ++restart) {
    sys->send(guard, add{5});
    CHECK(sys->ask(guard, total{}).get() == 15);
    sys->send(guard, crash{});
    sys->wait_idle();
  }
  sys->send(guard, crash{});
  check_error(errc::handler_fault, {"supervisor<test::mortal", "told to crash"}, [&] { sys->wait_idle(); });
  sys->wait_idle();
  CHECK(sys->statistics().stopped == 4);
}

TEST_CASE("a supervisor forgets old failures, and ends with its child") {
  const auto sys = make_lively_system(usual_options());
  const auto guards = sys->spawn_group(2, guardian{.restarts = 1, .within = mw::milliseconds(1)});
  for (u32 failure = 0; failure < 4; ++failure) {
    sys->send(guards[0], crash{});
    sys->wait_idle();
    std::this_thread::sleep_for(5ms);
  }
  const auto child = sys->ask(guards[1], guardian::current{}).get();
  sys->send(guards[0], quit{});
  sys->stop(guards[1]);
  sys->wait_idle();
  check_error(errc::stopped, {}, [&] { sys->ask(guards[0], total{}).get(); });
  check_error(errc::stopped, {}, [&] { sys->ask(child, total{}).get(); });
}

TEST_CASE("a failure whose supervisor has stopped reaches the host") {
  const auto sys = make_lively_system(usual_options());
  const auto guard = sys->spawn(guardian{});
  const auto orphan = sys->spawn(mortal<1>{});
  sys->supervise(orphan, guard);
  sys->stop(guard);
  sys->wait_idle();
  sys->send(orphan, crash{});
  check_error(errc::handler_fault, {"actor test::mortal", "test::crash", "told to crash"}, [&] { sys->wait_idle(); });
}

TEST_CASE("spawns past their limits fail by name") {
  mw::options options = usual_options();
  options.heap_bytes = 1 << 20;
  const auto sys = make_lively_system(options);
  check_error(errc::handler_fault, {"192 KiB"}, [&] { sys->ask_spawn(mortal<1>{}, mw::max_child_memory + 1).get(); });
  sys->send(sys->spawn(parent<1>{}), breed{100, 100'000, 1});
  check_error(errc::limit, {"test::parent", "test::breed", "heap_bytes"}, [&] { sys->wait_idle(); });
}

}  // namespace
}  // namespace test
