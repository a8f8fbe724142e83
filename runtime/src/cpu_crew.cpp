#include "cpu_crew.hpp"

#include <algorithm>
#include <cstring>
#include <mailwarp/device/mover.hpp>
#include <mailwarp/device/porters.hpp>
#include <mailwarp/device/warden.hpp>
#include <numeric>

#include "backoff.hpp"
#include "text.hpp"

namespace mailwarp::detail {
namespace {

thread_local bool runs_handlers = false;

/// One thread's stations.
class shift : shuffler {
 public:
  shift(worker_code<station_factory> workers, std::optional<u64> seed)
      : shuffler{seed.value_or(0), interrupt}, workers_(workers), team_(seed ? this : nullptr) {}

  void add_station(u32 index) { posts_.push_back({.index = index}); }

  void enter(const partition_view& view) {
    // In a test system the worker knows no bins, and so sends everything to the host.
    worker_view_ = view;
    for (shelf& each : worker_view_.actors.shelves) each.last_id = view.test_time != 0 ? 0 : each.last_id;
    for (post& each : posts_) {
      // A GPU's shared memory does not outlive a launch.
      if (!team_.in_order()) std::memset(static_cast<void*>(each.space.get()), 0xa5, sizeof *each.space);
      const station<host_team> at = station_of(each, view);
      at.enter();
      const station_factory make_worker = view.moving.phase != move_phase::none ? make_host_station<mover<host_team>>
                                          : view.probes != nullptr              ? workers_.probed
                                                                                : workers_.plain;
      each.role = at.index < view.workers                    ? make_worker(at)
                  : at.index < view.workers + view.importers ? make_host_station<importer<host_team>>(at)
                                                             : make_host_station<exporter<host_team>>(at);
    }
    on_duty_ = true;
  }

  /// Returns whether any station had work.
  bool step_all() {
    bool worked = false;
    team_.for_each(static_cast<u32>(posts_.size()), [&](u32 i) { worked |= step(posts_[i]); });
    return worked;
  }

  void leave(const partition_view& view) {
    on_duty_ = false;
    for (post& each : posts_) {
      each.role->close_books();
      station_of(each, view).leave();
    }
  }

 private:
  struct post {
    u32 index;
    std::unique_ptr<host_team::space_type> space = std::make_unique<host_team::space_type>();
    std::unique_ptr<host_station> role = {};
    bool stepping = false;
  };

  station<host_team> station_of(post& each, const partition_view& view) {
    return {team_, *each.space, each.index < view.workers ? worker_view_ : view, each.index};
  }

  static bool step(post& each) {
    each.stepping = true;
    const bool worked = each.role->step();
    each.stepping = false;
    return worked;
  }

  /// At some barriers, another station takes a whole step.
  static void interrupt(shuffler& random) {
    auto& self = static_cast<shift&>(random);
    if (!self.on_duty_ || self.below(8) != 0) return;
    post& other = self.posts_[self.below(static_cast<u32>(self.posts_.size()))];
    if (!other.stepping) step(other);
  }

  worker_code<station_factory> workers_;
  host_team team_;
  partition_view worker_view_{};
  std::vector<post> posts_;
  bool on_duty_ = false;
};

void serve(shift& mine, const partition_view& view, bool keeps_watch, const std::atomic<bool>& quit) {
  std::optional<warden<timekeeper>> watch;
  if (keeps_watch) watch.emplace(view);
  mine.enter(view);
  backoff idle(std::chrono::milliseconds(2));
  for (bool leaving = false; !leaving;) {
    leaving = partition_wide(view.counters->leave).load(memory_order_relaxed) == view.launch ||
              quit.load(std::memory_order_relaxed);
    if (mine.step_all()) {
      idle.reset();
    } else {
      idle.pause();
    }
    if (watch) watch->step();
  }
  mine.leave(view);
  while (watch && watch->step() == duty::on_duty && !quit) idle.pause();
}

}  // namespace

handle out_of_range_on_cpu(u64 index, u32 size) {
  if (!runs_handlers) reject("index {} is out of range for a group of {}", index, size);
  return handle::make(0, handle::past_the_end, 0);
}

void sort_indices(const u32* keys, u32 count, u16* order) {
  std::iota(order, order + count, u16{0});
  std::sort(order, order + count, [&](u16 a, u16 b) { return std::pair(keys[a], a) < std::pair(keys[b], b); });
}

void cpu_crew::launch(const partition_view& view) {
  const std::scoped_lock lock(mutex_);
  const u32 threads = shuffle_seed_ ? 1 : view.workers;
  launches_.resize(threads);
  for (std::queue<partition_view>& own : launches_) own.push(view);
  while (threads_.size() < threads)
    threads_.emplace_back(&cpu_crew::work, this, static_cast<u32>(threads_.size()), threads);
  changed_.notify_all();
}

void cpu_crew::check() {
  const std::scoped_lock lock(mutex_);
  if (exception_) throw make_error(errc::partition_fault, "a handler threw an exception: {}", *exception_);
}

bool cpu_crew::retire() noexcept {
  std::unique_lock lock(mutex_);
  quit_ = true;
  changed_.notify_all();
  const bool all_finished =
      changed_.wait_for(lock, std::chrono::seconds(2), [&] { return finished_threads_ == threads_.size(); });
  lock.unlock();
  for (std::thread& thread : threads_) all_finished ? thread.join() : thread.detach();
  return all_finished;
}

std::optional<partition_view> cpu_crew::next_launch(u32 thread) {
  std::unique_lock lock(mutex_);
  std::queue<partition_view>& own = launches_[thread];
  changed_.wait(lock, [&] { return quit_ || !own.empty(); });
  if (quit_) return std::nullopt;
  const partition_view view = own.front();
  own.pop();
  return view;
}

void cpu_crew::work(u32 thread, u32 threads) {
  runs_handlers = true;
  std::optional<std::string> exception;
  try {
    std::optional<partition_view> view = next_launch(thread);
    shift mine(workers_, shuffle_seed_);
    for (u32 index = thread; view && index < view->warden(); index += threads) mine.add_station(index);
    for (; view; view = next_launch(thread)) serve(mine, *view, thread + 1 == threads, quit_);
  } catch (const std::exception& thrown) {
    exception = thrown.what();
  } catch (...) {
    exception = "it is not a std::exception";
  }
  const std::scoped_lock lock(mutex_);
  if (exception) exception_ = exception;
  ++finished_threads_;
  changed_.notify_all();
}

}  // namespace mailwarp::detail
