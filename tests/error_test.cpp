// Bad input, faults and limits: each has a prompt error that names the cause.
#include <future>
#include <mailwarp/mailwarp.hpp>

#include "actors/unruly.hpp"
#include "fixture.hpp"

namespace test {
namespace {

using mw::errc;

void check_usable(mw::runtime& sys) { CHECK(sys.ask(sys.spawn(counter{3}), total{}).get() == 3); }

TEST_CASE("bad options are refused") {
  const auto refused = [](std::string_view cause, const std::function<void(mw::options&)>& change) {
    mw::options options = usual_options();
    change(options);
    check_error(errc::bad_argument, {cause}, [&] { static_cast<void>(make_system(options)); });
  };
  refused("partitions", [](mw::options& options) { options.partitions = 0; });
  refused("partitions", [](mw::options& options) { options.partitions = 1000; });
  refused("workers", [](mw::options& options) { options.workers = 0; });
  refused("workers", [](mw::options& options) { options.workers = 100'000; });
  refused("page_words", [](mw::options& options) { options.testing.page_words = 100; });
}

TEST_CASE("a system from a file that nvcc did not compile runs on the CPU, and says why") {
  mw::system<counter> sys;
  CHECK(sys.backend() == mw::backend::cpu);
  CHECK(sys.description().find("nvcc") != std::string::npos);
  check_usable(sys);
  check_error(errc::bad_argument, {"test::relay", "mw::system"}, [&] { sys.spawn(relay{}); });
  check_error(errc::unavailable, {"CUDA", "nvcc"},
              [] { const mw::system<counter> refused({.backend = mw::backend::cuda}); });
}

TEST_CASE("bad calls are refused, send nothing, and leave the system usable") {
  const auto sys = make_system(usual_options());
  const auto members = sys->spawn_group(10, counter{}, {.memory = 4});
  const auto refused = [](std::string_view cause, const std::function<void()>& call) {
    check_error(errc::bad_argument, {cause}, call);
  };
  refused("null", [&] { sys->send(mw::ref<counter>{}, add{1}); });
  refused("null", [&] { static_cast<void>(sys->ask(mw::address<total>{}, total{})); });
  refused("null", [&] { static_cast<void>(sys->read(mw::ref<counter>{})); });
  refused("null", [&] { sys->send_batch(std::vector{members[0], mw::ref<counter>{}}, std::vector(2, add{1})); });
  refused("index 10 is out of range for a group of 10", [&] { sys->send(members[10], add{1}); });
  refused("out of range", [&] { sys->send(members.slice(5, 6), add{1}); });
  refused("does not belong", [&] { sys->send(mw::ref<counter>{{~0U, 1}}, add{1}); });
  refused("9 values", [&] { sys->send_batch(members, std::vector(9, add{1})); });
  refused("11 values", [&] { sys->write(members, std::vector<counter>(11)); });
  refused("8 bytes", [&] { sys->write_memory(members, std::vector<u64>(10)); });
  refused("partition 99", [&] { sys->spawn(counter{}, {.where = mw::placement::on(99)}); });
  refused("1 GiB", [&] { sys->spawn(counter{}, {.memory = ~std::size_t{0}}); });
  check_error(errc::out_of_memory, {"test::counter", "TiB"},
              [&] { sys->spawn_group(std::size_t{1} << 42, counter{}); });
  check_error(errc::out_of_memory, {"test::counter"},
              [&] { sys->spawn_group(1'000'000, counter{}, {.memory = 1 << 30}); });
  sys->send(sys->spawn_group(0, counter{}), add{1});
  sys->wait_idle();
  CHECK(sys->statistics().messages == 0);
  CHECK(sys->statistics().actors == 10);
  check_usable(*sys);
}

TEST_CASE("a handler's fault names the actor and the message, once") {
  const auto sys = make_system(usual_options());
  const auto culprits = sys->spawn_group(5, faulty{});
  for (const auto& [how, text] : {std::pair{misdeed::fail, "failed: the \"answer\" is not 42"},
                                  {misdeed::null_ref, "null ref"},
                                  {misdeed::bad_index, "out of range"}}) {
    sys->send(culprits[3], misbehave{how});
    check_error(errc::handler_fault, {"test::faulty[3]", "test::misbehave", text}, [&] { sys->wait_idle(); });
    sys->wait_idle();
    check_usable(*sys);
  }
  sys->send(culprits[3], misbehave{misdeed::foreign_ref});
  check_error(errc::handler_fault, {"another system"}, [&] { sys->wait_idle(); });
  CHECK(sys->statistics().faults == 4);
}

TEST_CASE("a failed request fails its asker, on the host and in an actor") {
  const auto sys = make_system(usual_options());
  const auto culprit = sys->spawn(faulty{});
  check_error(errc::handler_fault, {"test::faulty", "test::total", "no total"},
              [&] { sys->ask(culprit, total{}).get(); });
  const auto client = sys->spawn(asker{});
  sys->send(client, query{culprit, 1});
  check_error(errc::handler_fault, {"no total"}, [&] { sys->wait_idle(); });
  sys->wait_idle();
  CHECK(sys->read(client).failures == 1);
}

TEST_CASE("a fault reaches every thread that is waiting") {
  const auto sys = make_system(usual_options());
  const auto port = sys->open_port<add>();
  std::vector<std::future<void>> waiters(3);
  for (std::future<void>& waiter : waiters)
    waiter = std::async(std::launch::async, [&] { static_cast<void>(port.try_receive(30s)); });
  std::this_thread::sleep_for(300ms);
  sys->send(sys->spawn(faulty{}), misbehave{misdeed::fail});
  for (std::future<void>& waiter : waiters) check_error(errc::handler_fault, {"not 42"}, [&] { waiter.get(); });
}

TEST_CASE("futures and ports outlive their system") {
  auto sys = make_system(usual_options());
  const auto port = sys->open_port<add>();
  const auto answered = sys->ask(sys->spawn(counter{4}), total{});
  const auto unanswered = sys->ask(sys->spawn(keeper{}), total{});
  sys->send(port.address(), add{5});
  sys->wait_idle();
  auto waiter = std::async(std::launch::async, [&] { unanswered.get(30s); });
  sys.reset();
  check_error(errc::destroyed, {}, [&] { waiter.get(); });
  CHECK(answered.get() == 4);
  CHECK(port.receive().amount == 5);
  check_error(errc::destroyed, {}, [&] { static_cast<void>(port.receive()); });
}

// These two leave a GPU unusable, so each has a process of its own.

TEST_CASE("fatal: a crash reaches every blocked send, ask and wait" * doctest::skip()) {
  const auto sys = make_system(usual_options());
  const auto spinner = sys->spawn(flooder{}, {.where = mw::placement::on(0)});
  const auto culprit = sys->spawn(faulty{}, {.where = mw::placement::on(0)});
  const auto reply = sys->ask(sys->spawn(keeper{}), total{});
  const auto sum = sys->spawn(counter{});
  sys->send(spinner, spin{});
  std::array waiters{std::async(std::launch::async, [&] { sys->wait_idle(); }),
                     std::async(std::launch::async, [&] { reply.get(); }), std::async(std::launch::async, [&] {
                       for (;; std::this_thread::sleep_for(1ms)) sys->send_batch(sum, std::vector(1000, add{1}));
                     })};
  std::this_thread::sleep_for(50ms);
  sys->send(culprit, misbehave{misdeed::crash});
  for (std::future<void>& waiter : waiters) check_error(errc::partition_fault, {"partition 0"}, [&] { waiter.get(); });
}

TEST_CASE("fatal: a handler that does not return names its partition" * doctest::skip()) {
  mw::options options = usual_options();
  options.stuck_after = 300ms;
  auto sys = make_system(options);
  sys->send(sys->spawn(flooder{}), sleep_for{60'000'000'000});
  check_error(errc::partition_fault, {"partition 0", "has not returned"}, [&] { sys->wait_idle(); });
  const auto start = std::chrono::steady_clock::now();
  sys.reset();
  CHECK(std::chrono::steady_clock::now() - start < 20s);
}

}  // namespace
}  // namespace test
