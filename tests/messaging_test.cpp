// Sends, requests and replies.
#include <numeric>

#include "actors/stepper.hpp"
#include "actors/unruly.hpp"
#include "fixture.hpp"

namespace test {
namespace {

template <std::size_t Size>
void check_echo(mw::runtime& sys, mw::ref<echo> target) {
  for (const int fill : {0x00, 0xff, -1}) {
    mirror<Size> request{};
    for (std::size_t i = 0; i < Size; ++i)
      request.sent.bytes[i] = static_cast<mw::u8>(fill < 0 ? i * 7 + 1 : static_cast<std::size_t>(fill));
    CHECK(std::ranges::equal(sys.ask(target, request).get().bytes, request.sent.bytes));
  }
}

TEST_CASE("a request sees the sends before it") {
  const auto sys = make_system(usual_options());
  const auto sum = sys->spawn(counter{5});
  for (u64 i = 1; i <= 100; ++i) sys->send(sum, add{i});
  CHECK(sys->ask(sum, total{}).get() == 5055);
  sys->ask(sum, reset{}).get();
  CHECK(sys->ask(sum, total{}).get() == 0);
  sys->wait_idle();
  CHECK(sys->statistics().messages == 103);
}

TEST_CASE("messages and replies of every length arrive whole") {
  const auto sys = make_system(usual_options());
  const auto target = sys->spawn(echo{});
  check_echo<1>(*sys, target);
  check_echo<8>(*sys, target);
  check_echo<9>(*sys, target);
  check_echo<21>(*sys, target);
  check_echo<256>(*sys, target);
}

TEST_CASE("two types can refer to each other") {
  const auto sys = make_system(usual_options());
  const auto first = sys->spawn(ping{});
  sys->write(first, ping{sys->spawn(pong{first})});
  sys->send(first, ball{200});
  sys->wait_idle();
  CHECK(sys->read(first).hits == 201);
}

TEST_CASE("an actor's request comes back with its tag") {
  const auto sys = make_system(usual_options());
  const auto client = sys->spawn(asker{});
  sys->send(client, query{sys->spawn(counter{42}), 0xfffffffe});
  sys->wait_idle();
  const asker after = sys->read(client);
  CHECK(after.value == 42);
  CHECK(after.tag == 0xfffffffe);
  CHECK(after.failures == 0);
}

TEST_CASE("a promise can be passed on, kept and answered later") {
  const auto sys = make_system(usual_options());
  const auto last = sys->spawn(keeper{});
  const auto reply = sys->ask(sys->spawn(keeper{.successor = last}), total{});
  sys->wait_idle();
  CHECK(!reply.ready());
  CHECK(sys->statistics().unanswered == 1);
  check_error(mw::errc::timeout, {"0.01 s"}, [&] { reply.get(10ms); });
  check_error(mw::errc::unanswered, {"idle"}, [&] { reply.get(); });
  sys->send(last, release{7});
  CHECK(reply.get() == 7);
  sys->wait_idle();
  CHECK(sys->statistics().unanswered == 0);
}

TEST_CASE("an actor knows its group and its index") {
  const auto sys = make_system(usual_options());
  for (const u32 size : {1U, 37U, 70'001U}) {
    const auto members = sys->spawn_group(size, counter{});
    for (const u32 index : {0U, size / 2, size - 1}) {
      const whereabouts found = sys->ask(members[index], locate{}).get();
      CHECK(found.index == index);
      CHECK(found.group_size == size);
    }
  }
  static_cast<void>(sys->spawn(counter{}));
  const whereabouts alone = sys->ask(sys->spawn(counter{}), locate{}).get();
  CHECK(alone.index == 0);
  CHECK(alone.group_size == 1);
}

TEST_CASE("every partition reads shared data") {
  const auto sys = make_system(usual_options());
  std::vector<u32> table(1000);
  std::iota(table.begin(), table.end(), 1);
  const auto readers = sys->spawn_group(20, counter{});
  sys->send(readers, add_shared{sys->share(table)});
  sys->send(readers, add_shared{sys->share(std::vector<u32>{})});
  sys->send(readers, add_shared{});
  sys->wait_idle();
  for (const counter& each : sys->read(readers)) CHECK(each.sum == 500'500);
}

TEST_CASE("one handler's burst arrives in order, far past the outbox") {
  for (const mw::options& options : {usual_options(), tiny_options()}) {
    const auto sys = make_system(options);
    const u32 count = options.testing.page_words != 0 ? 5'000 : 100'000;
    const auto source = sys->spawn(flooder{});
    const auto checker = sys->spawn(sequence_checker{});
    for (u32 part = 0; part < 3; ++part) sys->send(source, burst{checker, u64{part} * count, count, 1});
    sys->wait_idle();
    CHECK(sys->read(checker).seen == 3 * count);
    CHECK(sys->read(checker).wrong == 0);
  }
}

TEST_CASE("mail that is passed on within one worker stays in order, however much there is") {
  const auto sys = make_system(usual_options());
  const mw::spawn_options together{.where = mw::placement::on(0, 0)};
  const auto checker = sys->spawn(sequence_checker{}, together);
  mw::address<add> first = checker;
  for (u32 i = 0; i < 12; ++i) first = sys->spawn(relay{first}, together);
  u64 sent = 0;
  for (u32 count = 1; count < 5000; count += 1 + (count < 200 ? count / 8 : 3 * count)) {
    std::vector<add> batch(count);
    for (add& each : batch) each.amount = sent++;
    sys->send_batch(first, batch);
    sys->wait_idle();
  }
  CHECK(sys->read(checker).seen == sent);
  CHECK(sys->read(checker).wrong == 0);
}

TEST_CASE("no payload passes for a ready mark, however often pages are reused") {
  const auto sys = make_system(tiny_options());
  const auto source = sys->spawn(flooder{});
  for (const u64 payload : {u64{0}, ~u64{0}}) {
    const auto checker = sys->spawn(sequence_checker{.next = payload, .step = 0});
    for (u32 i = 0; i < 1500; ++i) sys->send(source, burst{checker, payload, 1 + i % 41, 0});
    sys->wait_idle();
    CHECK(sys->read(checker).seen == 36 * (41 * 42 / 2) + 24 * 25 / 2);
    CHECK(sys->read(checker).wrong == 0);
  }
}

}  // namespace
}  // namespace test
