#include "stress/stress.hpp"

#include <mailwarp/mailwarp.hpp>
#include <map>
#include <numeric>
#include <random>

#include "files.hpp"
#include "stress/members.hpp"

namespace samples::stress {
namespace {

using namespace std::chrono_literals;
using clock = std::chrono::steady_clock;
using stress_system = mw::system<member, oracle, courier>;

class dice {
 public:
  explicit dice(u64 seed) : engine_(seed) {}

  u32 below(std::size_t count) { return static_cast<u32>(engine_() % count); }
  bool one_in(u32 count) { return below(count) == 0; }
  /// From 1 to `2^bits`, with each magnitude as likely.
  u32 some(u32 bits) { return 1 + below(std::size_t{1} << below(bits + 1)); }

 private:
  std::mt19937_64 engine_;
};

void require(bool holds, const char* otherwise) {
  if (!holds) throw std::logic_error(otherwise);
}

/// The user's choices stand.
mw::options choose_options(mw::options options, dice& luck, bool is_large) {
  const bool is_tiny = !is_large && luck.one_in(2);
  const u32 partitions = mw::cluster::launched().size() * (1 + luck.below(is_large ? 1 : 3));
  const u32 workers = 1 + luck.below(4);
  if (luck.one_in(2) && !is_large) options.partitions = options.partitions.value_or(partitions);
  if ((luck.one_in(2) && !is_large) || is_tiny) options.workers = options.workers.value_or(workers);
  if (luck.one_in(3) && !is_large && options.backend == mw::backend::cpu) options.backend = mw::backend::shuffled;
  if (!is_tiny) return options;
  options.testing = {.seed = luck.below(~0U),
                     .page_words = 32U << luck.below(5),
                     .spare_pages = 1 + luck.below(8),
                     .ring_words = 64U << luck.below(5),
                     .slice = 1ms * luck.some(3),
                     .idle_spell = 10us * luck.some(5),
                     .actors_for_racks = luck.below(2),
                     .balance_interval = 5ms * luck.some(3),
                     .drop_peer_copies = luck.one_in(4)};
  return options;
}

/// One system, from its start to its audit.
class trial {
 public:
  trial(mw::options options, u64 seed) : given_(std::move(options)), luck_(seed), is_large_(luck_.one_in(4)) {
    start();
    const bool is_on_card = sys_->backend() == mw::backend::cuda;
    const u32 count =
        is_large_ ? (is_on_card ? 1U << 19 : 1U << 13) + luck_.some(is_on_card ? 19 : 13) : luck_.some(11);
    order_ = is_large_ ? begin{4, is_on_card ? 4096U : 128U} : begin{luck_.some(4), luck_.some(7)};
    if (count <= 8 && luck_.one_in(2)) order_.tokens = luck_.some(12);
    may_move_ = !luck_.one_in(4);
    restarts_left_ = is_large_ || luck_.one_in(2) ? 0 : 3;
    rules game{{}, (1U << (is_large_ ? 9 : luck_.below(7))) - 1, partitions_.size() == 1 && restarts_left_ == 0};
    for (u32& stride : game.strides) stride = luck_.below(count);
    oracles_ =
        sys_->spawn_group(1 + count / 16, oracle{}, {.memory = oracle::counters * sizeof(u32), .where = anywhere()});
    members_ = sys_->spawn_group(count, member{sys_->share(std::array{game}), oracles_}, {.where = anywhere()});
    tokens_ = u64{count} * order_.tokens;
    hops_ = tokens_ * order_.hops;
    sys_->send(members_, order_);
  }

  /// Waits a little, or disturbs the system. Returns true once all has passed the audit.
  bool proceed() {
    if (!sys_->wait_idle(is_large_ ? 100ms : 1ms)) {
      disturb();
    } else if (const books sum = add_up(); sum.finished >= tokens_ && sum.awaited == 0) {
      audit();
      return true;
    } else {
      std::this_thread::sleep_for(200us);  // Timers are pending.
    }
    if (clock::now() > deadline_) {
      const u64 before = std::exchange(messages_, sys_->statistics().messages - host_messages_);
      require(messages_ != before, "a message was lost, or the system hangs");
      deadline_ = clock::now() + patience;
    }
    return false;
  }

  [[nodiscard]] mw::statistics statistics() const { return sys_->statistics(); }

 private:
  static constexpr auto patience = 10s;

  void start(const auto&... saved) {
    sys_.reset();
    sys_ = std::make_unique<stress_system>(saved..., choose_options(given_, luck_, is_large_));
    partitions_ = sys_->statistics().partitions;
  }

  /// From a checkpoint, with another layout.
  void restart() {
    if (restarts_left_ == 0) return;
    --restarts_left_;
    const scratch_file file;
    sys_->save(file.path());
    start(mw::checkpoint(file.path()));
  }

  mw::placement anywhere() {
    const u32 partition = luck_.below(partitions_.size());
    const u32 worker = luck_.below(partitions_[partition].workers);
    if (!is_large_ && luck_.one_in(2)) return mw::placement::on(partition, worker);
    return luck_.one_in(2) ? mw::placement::blocked() : mw::placement::cyclic();
  }

  template <class A>
  void move_some(const mw::group<A>& actors) {
    const u32 start = luck_.below(actors.size());
    const auto chosen = actors.slice(start, std::min(luck_.some(12), actors.size() - start));
    if (may_move_) sys_->move(chosen, anywhere());
  }

  void disturb() {
    const u32 index = luck_.below(members_.size());
    switch (luck_.below(7)) {
      case 0: return move_some(members_);
      case 1: return move_some(oracles_);
      case 2:
        return require(sys_->read(members_[index]).oracles.size() == oracles_.size(), "a pause showed a damaged state");
      case 3:
        ++host_messages_;
        return require(sys_->ask(members_[index], question{index}).get(3 * patience) == mix(index),
                       "the host got a wrong reply");
      case 4: return restart();
      default:
        std::vector<token> batch(luck_.some(8), token{0, 1, streams, 0});
        for (token& each : batch) each.number = host_numbers_[index]++ & 0x1fff;
        sys_->send_batch(members_[index], batch);
        for (u64* const count : {&tokens_, &hops_, &host_messages_}) *count += batch.size();
    }
  }

  books add_up() { return sys_->reduce(members_, books{}, &member::tally); }

  void audit() {
    sys_->wait_idle();
    const books sum = add_up();
    const mw::statistics counts = sys_->statistics();
    require(sum.finished == tokens_ && sum.hops == hops_ && sum.awaited == 0, "the hops do not add up");
    require(counts.spawned == sum.children && counts.stopped == sum.children, "the children do not add up");
    require(counts.dead_letters == sum.dead_letters, "the dead letters do not add up");
    require(counts.unanswered == 0, "a request is still open");
    const std::vector<u32> answers = sys_->read_memory<u32>(oracles_);
    require(std::accumulate(answers.begin(), answers.end(), u64{0}) == u64{sum.questions} * oracle::counters,
            "the requests do not add up");
  }

  mw::options given_;
  dice luck_;
  bool is_large_;
  std::unique_ptr<stress_system> sys_;
  std::vector<mw::partition_statistics> partitions_;
  mw::group<oracle> oracles_;
  mw::group<member> members_;
  begin order_{};
  bool may_move_ = false;
  u32 restarts_left_ = 0;
  u64 tokens_ = 0;
  u64 hops_ = 0;
  std::map<u32, u32> host_numbers_;  // By member.
  u64 host_messages_ = 0;
  u64 messages_ = 0;  // The actors' own, at the last deadline.
  clock::time_point deadline_ = clock::now() + patience;
};

}  // namespace

report run_sample(const job& work, const settings& common) {
  mw::options options = common.system;
  report result;
  {
    const stress_system first(options);
    result = {.backend = options.backend = first.backend(), .hardware = first.description()};
  }
  const clock::time_point end = clock::now() + std::chrono::seconds(work.seconds);
  u64 seed = common.seed;
  mw::statistics sum;
  std::optional<trial> now;
  const auto proceed = [&](mw::duration limit) {
    for (const clock::time_point pause = clock::now() + limit; clock::now() < pause;) {
      if (!now) now.emplace(options, seed);
      if (!now->proceed()) continue;
      const mw::statistics counts = now->statistics();
      for (const auto count : {&mw::statistics::messages, &mw::statistics::spawned, &mw::statistics::moves})
        sum.*count += counts.*count;
      now.reset();
      if (clock::now() >= end) return true;
      ++seed;
    }
    return false;
  };
  result.seconds = seconds_of([&] {
    try {
      keep_going(proceed, [&] { return std::to_string(sum.messages) + " messages, at seed " + std::to_string(seed); });
    } catch (const std::exception& broken) {
      result.problem = broken.what() + ("; replay it with --seconds 0 --seed " + std::to_string(seed));
    }
  });
  result.ok = result.problem.empty();
  result.messages = sum.messages;
  result.figures = {
      {"systems", seed - common.seed + 1}, {"last_seed", seed}, {"spawned", sum.spawned}, {"moves", sum.moves}};
  return result;
}

}  // namespace samples::stress
