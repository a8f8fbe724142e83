// The coming and going of a partition's kernel.
#include "partition.hpp"

#include "text.hpp"

namespace mailwarp::detail {

using namespace std::chrono_literals;

u64 partition::words_sent_here(counting senders) const {
  u64 words = (clock_ ? clock_->grants() : 0) + u64{phases_} * view_.workers;
  for (u32 link = 0; link < view_.importers; ++link) {
    if (senders == counting::all_ranks || !is_from_rank_[link])
      words += system_wide(links_[link].counts->written).load();
  }
  for (u32 worker = 0; has_timers_ && worker < view_.workers; ++worker)
    words += system_wide(view_.signals->firings[worker]).load(memory_order_acquire);
  return words;
}

duration partition::until_timer() const {
  const clock::time_point due = timer_due_;
  return due == clock::time_point::max() ? forever : due - clock::now();
}

duration partition::until_tending() const { return jam_ != jam::none ? 10ms : until_timer(); }

template <class Work>
void partition::guarded(const Work& work) noexcept {
  try {
    work();
  } catch (const error& failure) {
    errors_.fail(make_error(failure.code(), "partition {} on {}: {}", index_, device_.traits().name, failure.what()));
  } catch (const std::exception& failure) {
    errors_.fail(make_error(errc::partition_fault, "partition {}: {}", index_, failure.what()));
  }
}

bool partition::tend() {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return true;
  guarded([&] {
    if (running_) watch_kernel();
    if (!running_) launch_if_needed();
  });
  return running_;
}

void partition::review_jam() {
  const std::scoped_lock lock(mutex_);
  if (jam_ == jam::of_ports) guarded([&] { launch_if_needed(); });
}

void partition::wake() {
  // Both sides are sequentially consistent: whoever finds that the kernel has left also finds this mail.
  if (running_) return;
  tend();  // Sooner than the router's thread could.
  bell_.ring();
}

void partition::dismiss() {
  const std::scoped_lock lock(mutex_);
  system_wide(view_.signals->stop).store(view_.launch, memory_order_relaxed);
}

standing_orders partition::pause() {
  const host_range range("pause");
  std::unique_lock lock(mutex_);
  // Whoever has paused it may be on a rank that is lost.
  while (is_paused_ && !errors_.has_failed()) resumed_.wait_for(lock, 100ms);
  stop_kernel();
  errors_.throw_if_failed();
  is_paused_ = true;
  return {view_.actors, population_, view_.clock.halts, view_.survey, view_.moving};
}

/// Every pause ends in a launch, so that a stream of pauses cannot starve the actors.
void partition::resume(const standing_orders& orders) {
  const std::scoped_lock lock(mutex_);
  view_.actors = orders.actors;
  population_ = orders.population;
  view_.clock.halts = orders.halts;
  view_.survey = orders.survey;
  view_.moving = orders.moving;
  phases_ = orders.moving.phases;
  is_paused_ = false;
  guarded([&] { launch_if_needed(); });
  bell_.ring();
  resumed_.notify_one();
}

void partition::paused(const std::function<void()>& work) {
  const standing_orders orders = pause();
  guarded(work);
  resume(orders);
  errors_.throw_if_failed();
}

u64 partition::set_test_clock(u64 now) {
  u64 due = never;
  paused([&] {
    const std::scoped_lock lock(mutex_);
    view_.test_time = now + 1;
    due = read_ledgers()[0].next_due;
    if (due <= now) timer_due_ = clock::now();
  });
  return due;
}

void partition::grant_windows(const grant& windows) {
  clock_->give(windows);
  grant_ends_step_ = windows.ends_step;
  wake();
}

void partition::begin_step() {
  const std::scoped_lock lock(mutex_);
  const bool is_leaving = running_ && has_ended_step();
  is_held_ = false;
  if (clock_->has_used_grants()) grant_ends_step_ = false;
  // The device runs launches in turn, so the next one need not wait here for the last.
  if (is_leaving) wants_pages() ? stop_kernel() : guarded([&] { launch(); });
  if (!running_) guarded([&] { launch_if_needed(); });
  if (running_) bell_.ring();
}

void partition::end_step() {
  if (!has_ended_step())
    paused([&] {
      const std::scoped_lock lock(mutex_);
      is_held_ = true;
    });
}

bool partition::wants_pages() {
  return std::ranges::any_of(supplies(), [](page_supply* each) { return each != nullptr && each->runs_low(); });
}

void partition::stop_kernel() {
  system_wide(view_.signals->stop).store(view_.launch, memory_order_relaxed);
  for (backoff waiting(1ms); running_ && !errors_.has_failed(); waiting.pause()) guarded([&] { watch_kernel(); });
}

void partition::watch_kernel() {
  partition_signals& signals = *view_.signals;
  const bool ended = system_wide(signals.ended).load(memory_order_acquire) == view_.launch;
  if (ended) {
    const u64 timer_in = system_wide(signals.timer_in).load(memory_order_relaxed);
    timer_due_ = timer_in == never || view_.test_time != 0
                     ? clock::time_point::max()
                     : clock::now() + duration(std::min<u64>(timer_in, duration(24h).count()));
    running_ = false;
  }
  const u64 shortage = system_wide(signals.shortage).load(memory_order_relaxed);
  if (shortage != 0 && !errors_.has_failed()) throw limit_error(shortage);
  if (ended) return errors_.notify();  // For whoever sleeps until the end of a step.

  const auto now = clock::now();
  // A long gap means that this process was suspended, by a debugger for one, and is not the handler's time.
  if (system_wide(signals.started).load(memory_order_relaxed) == view_.launch)
    resident_for_ += std::min<duration>(now - last_watched_, 100ms);
  last_watched_ = now;
  if (resident_for_ - duration(view_.slice_ns) > stuck_after_) {
    throw make_error(errc::partition_fault, "a handler has not returned after {:g} s (options::stuck_after)",
                     seconds_in(stuck_after_));
  }
  if (now - last_checked_ > 1ms) {
    last_checked_ = now;
    check_device();
  }
  for (page_supply* const supply : supplies()) {
    if (supply == nullptr || !supply->runs_low() || !supply->can_grow()) continue;
    // Growing is quickest with the kernel out, but a handler that is waiting for a page cannot leave.
    system_wide(signals.stop).store(view_.launch, memory_order_relaxed);
    if (!pages_wanted_since_) pages_wanted_since_ = now;
    if (now - *pages_wanted_since_ > 2ms) supply->grow(true);
  }
  lend_past_limit();
}

void partition::check_device() {
  try {
    device_.check();
  } catch (const error&) {
    const overrun refused = view_.signals->bad_index;
    if (refused.culprit == 0) throw;
    throw make_error(errc::partition_fault, "{}: index {} is out of range for a view of {} elements",
                     names_.describe(refused.culprit), refused.index_and_size >> 32,
                     static_cast<u32>(refused.index_and_size));
  }
}

void partition::launch_if_needed() {
  const move_phase phase = view_.moving.phase;
  const bool is_finished = phase == move_phase::none ? is_held_ || has_ended_step()
                                                     : phase == move_phase::unpark && phases_launched_ == phases_;
  if (is_paused_ || is_finished) return;
  const u64 quiet = quiet_at();
  if ((quiet == words_sent_here() && until_timer() > duration::zero()) || errors_.has_failed()) return;
  if (!may_run()) return;
  review_tolls();
  for (page_supply* const supply : supplies()) {
    if (supply != nullptr && supply->runs_low() && supply->can_grow()) supply->grow(false);
  }
  if (!clock_ && pages_.has_grown() && population_ / view_.workers >= actors_for_racks_) open_racks();
  view_.racks.take_mail = view_.racks.count != 0 && pages_.can_grow();
  launch();
}

void partition::launch() {
  const host_range range("launch");
  constexpr u64 tolled_slice_ns = 10'000'000;
  ++view_.launch;
  resident_for_ = {};
  pages_wanted_since_.reset();
  lent_at_.reset();
  partition_view view = view_;
  view.probes = probes_.on_device();
  if (view.tolls.by_bin != nullptr) view.slice_ns = std::min(view.slice_ns, tolled_slice_ns);
  if (view.moving.phase != move_phase::none) {
    view.clock.counters = nullptr;  // No window may open.
    view.tolls = {};
  }
  if (view.moving.phase == move_phase::unpark) view.slice_ns = 0;
  phases_launched_ = phases_;
  device_.launch(view);
  last_watched_ = last_checked_ = clock::now();
  running_ = true;
}

bool partition::retire() noexcept {
  const std::scoped_lock lock(mutex_);
  system_wide(view_.signals->stop).store(view_.launch, memory_order_relaxed);
  try {
    for (backoff waiting(1ms); running_; waiting.pause()) watch_kernel();
  } catch (const std::exception&) {  // Dead or stuck. It gets a moment more to leave in peace.
    const auto deadline = clock::now() + 300ms;
    while (system_wide(view_.signals->ended).load(memory_order_acquire) != view_.launch && clock::now() < deadline)
      std::this_thread::sleep_for(1ms);
    system_wide(view_.signals->abort).store(view_.launch, memory_order_relaxed);
  }
  return device_.retire();
}

}  // namespace mailwarp::detail
