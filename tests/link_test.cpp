// Links that are slow, stall or fail.
#include <atomic>

#include "actors/unruly.hpp"
#include "fixture.hpp"

namespace test {
namespace {

/// A transport whose parcels wait at random, at any stage, and which can be made to stall or to fail.
class flaky_transport {
 public:
  enum class mood : mw::u8 { slow, stalled, broken };

  [[nodiscard]] mw::options carrying(mw::options options) {
    options.partitions = std::max(options.partitions.value_or(2), 2U);
    options.testing.may_pass = [this](mw::transit) {
      if (now == mood::broken) throw std::runtime_error("the cable is cut");
      return now == mood::slow && mw::detail::scatter_bits(++asked_) % 4 == 0;
    };
    return unmoving(options);
  }

  std::atomic<mood> now = mood::slow;

 private:
  std::atomic<u64> asked_ = 0;
};

TEST_CASE("a link that is slow or stalls holds its senders' mail, and loses none") {
  constexpr u32 count = 5000;
  flaky_transport link;
  const auto sys = make_system(link.carrying(tiny_options()));
  const auto checker = sys->spawn(sequence_checker{}, {.where = mw::placement::on(1)});
  const auto sender = sys->spawn(flooder{}, {.where = mw::placement::on(0)});
  sys->send(sender, burst{checker, 0, count, 1});
  sys->wait_idle();
  link.now = flaky_transport::mood::stalled;
  sys->send(sender, burst{checker, count, count, 1});
  CHECK(!sys->wait_idle(200ms));
  sys->send(sender, burst{checker, u64{2} * count, count, 1});  // It is slowed, and must not stop its neighbours.
  CHECK(!sys->wait_idle(20ms));
  CHECK(sys->read(checker).seen == count);
  CHECK(sys->ask(sys->spawn(counter{3}, {.where = mw::placement::beside(sender)}), total{}).get(20s) == 3);
  link.now = flaky_transport::mood::slow;
  sys->move(checker, mw::placement::on(0));
  sys->wait_idle();
  CHECK((sys->read(checker).seen == 3 * count && sys->read(checker).wrong == 0));
}

TEST_CASE("a pause names the bulk of the mail, and not what is first in line") {
  flaky_transport link;
  mw::options options = link.carrying(tiny_options());
  options.testing.page_words = 256;
  options.mail_bytes = 1 << 17;
  const auto sys = make_system(options);
  const auto few = sys->spawn(counter{}, {.where = mw::placement::on(1)});
  const auto many = sys->spawn(sequence_checker{}, {.where = mw::placement::on(1)});
  const auto flood = sys->spawn(flooder{}, {.where = mw::placement::on(0)});
  link.now = flaky_transport::mood::stalled;
  sys->send(flood, burst{few, 0, 900, 0});
  const std::string text = check_error(mw::errc::limit, {"has paused"}, [&] {
    for (u32 turn = 0; turn < 100; ++turn) sys->send(flood, burst{many, 0, 100, 0});
    sys->wait_idle();
  });
  CHECK_MESSAGE(text.find("test::sequence_checker") < text.find("test::counter"), text);
}

TEST_CASE("a link that fails ends the system with its cause") {
  flaky_transport link;
  const auto sys = make_system(link.carrying(usual_options()));
  const auto far = sys->spawn(counter{}, {.where = mw::placement::on(1)});
  const auto near = sys->spawn(relay{far}, {.where = mw::placement::on(0)});
  link.now = flaky_transport::mood::broken;
  check_error(mw::errc::partition_fault, {"partition 0", "the cable is cut"}, [&] {
    sys->send(near, add{1});
    sys->wait_idle();
  });
}

}  // namespace
}  // namespace test
