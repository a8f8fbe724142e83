#include "partition.hpp"

#include <bit>
#include <mailwarp/device/timers.hpp>

#include "text.hpp"

namespace mailwarp::detail {
namespace {

using namespace std::chrono_literals;

u64 nanoseconds(duration chosen, duration usual) { return static_cast<u64>(or_usual(chosen, usual).count()); }

partition_view outline(u32 index, const layout& plan, const device_traits& traits, const options& settings) {
  partition_view view{};
  view.workers = plan.workers[index];
  view.importers = plan.host_lanes + plan.exporters();
  view.exporters = plan.exporters();
  view.host_lanes = plan.host_lanes;
  view.outbox_words = std::min(traits.batch_words + block_threads, plan.page_words - 1);
  view.batch_words = std::min(traits.batch_words, view.outbox_words);
  view.slice_ns = nanoseconds(settings.testing.slice, traits.slice);
  view.idle_ns = nanoseconds(settings.testing.idle_spell, 1ms);
  return view;
}

page_supply::sizes mail_sizes(const partition_view& view, const layout& plan, const options& settings) {
  const u32 inboxes = view.host_bin() + view.workers;
  return {plan.page_words, inboxes, or_usual(settings.testing.spare_pages, inboxes + 16), settings.mail_bytes};
}

partition_counters* place_counters(arena& fixed, partition_view& view) {
  const partition_counters initial;
  return view.counters = fixed.upload(std::span(&initial, 1));
}

}  // namespace

partition::partition(u32 index, device& hardware, const layout& plan, const options& settings, const catalog& names,
                     alarm& errors)
    : index_(index),
      device_(hardware),
      names_(names),
      errors_(errors),
      stuck_after_(settings.stuck_after),
      fixed_(device_),
      signals_(device_.allocate_on_host(sizeof(partition_signals))),
      view_(outline(index, plan, device_.traits(), settings)),
      pages_(device_, &place_counters(fixed_, view_)->pool, mail_sizes(view_, plan, settings)),
      has_timers_(plan.features.has_timers),
      actors_for_racks_(or_usual(settings.testing.actors_for_racks, device_.traits().actors_for_racks)),
      host_(device_, plan),
      links_(view_.importers + view_.exporters),
      is_from_rank_(view_.importers) {
  view_.pool = pages_.pool();
  view_.signals = reinterpret_cast<partition_signals*>(signals_.get());
  for (u32 lane = 0; lane < view_.host_lanes; ++lane) links_[lane] = host_.in[lane].end();
  if (plan.features.has_heap) open_heap(plan, settings);
  if (plan.features.clock) clock_ = std::make_unique<clockwork>(device_, fixed_, view_, *plan.features.clock, settings);
}

void partition::open_heap(const layout& plan, const options& settings) {
  const u32 spare = or_usual(settings.testing.spare_pages, view_.workers + view_.workers / 2);
  heap_.emplace(device_, &view_.counters->heap_pool,
                page_supply::sizes{heap_page_words, 0, spare, settings.heap_bytes});
  const u32 kinds = 1 + plan.features.spawnable_types;
  view_.dynamic = {heap_->pool(),
                   fixed_.take_array<worker_heap>(view_.workers),
                   fixed_.take_array<slab*>(std::size_t{view_.workers} * kinds * size_classes),
                   fixed_.take_array<slab*>(kinds > 1 ? dynamic_bundles : 0),
                   fixed_.take_array<timer_queue>(has_timers_ ? view_.workers * timer_queues : 0),
                   kinds,
                   plan.workers_before(index_),
                   plan.all_workers()};
}

/// They cost pages, so they wait for a system with both many actors and much mail.
void partition::open_racks() {
  actors_for_racks_ = ~0U;  // One attempt.
  u64 page = pages_.add_inboxes(view_.workers * rack_count);
  if (page == no_page) return;
  std::vector<inbox> inboxes;
  std::vector<cursor> places(std::size_t{view_.workers} * (rack_count + 1));
  for (std::size_t i = 0; i < places.size(); ++i) {
    if (i % (rack_count + 1) == 0) continue;
    inboxes.emplace_back(places[i].page = page);
    page += view_.pool.page_words * sizeof(word);
  }
  const auto shift = static_cast<u32>(std::bit_width(population_ / view_.workers / rack_count / 2));
  view_.racks = {fixed_.upload<inbox>(inboxes), fixed_.upload<cursor>(places), rack_count, shift};
}

void partition::connect_importer(u32 link, const link_end& end, bool is_from_rank) {
  links_[view_.host_lanes + link] = end;
  is_from_rank_[view_.host_lanes + link] = is_from_rank;
}

void partition::open() {
  view_.inboxes = fixed_.take_array<inbox>(view_.host_bin() + view_.host_lanes);
  view_.spills = fixed_.take_array<inbox>(view_.workers);
  view_.ledgers = fixed_.take_array<ledger>(view_.warden());
  view_.movers = fixed_.take_array<mover_books>(view_.workers);
  view_.links = fixed_.upload<link_end>(links_);
  view_.saved = reinterpret_cast<word*>(fixed_.take(view_.warden() * device_.traits().space_bytes, alignof(word)));
  lay_inboxes(std::vector<ledger>(view_.warden()));
  std::vector<inbox> to_host;
  for (const outbound_lane& lane : host_.out) to_host.push_back(lane.device_inbox());
  device_.copy(view_.inboxes + view_.host_bin(), to_host.data(), {to_host.size() * sizeof(inbox)});
}

/// Gives every inbox and spill in the pool its first page.
void partition::lay_inboxes(std::vector<ledger> ledgers) {
  std::vector<inbox> inboxes;
  std::vector<inbox> spills;
  for (u32 bin = 0; bin < view_.host_bin(); ++bin) {
    inboxes.emplace_back(pages_.first_page(bin));
    ledgers[bin < view_.workers ? bin : bin + view_.importers].mail = {pages_.first_page(bin), 0};
  }
  for (u32 worker = 0; worker < view_.workers; ++worker) {
    ledgers[worker].spill = {pages_.first_page(view_.host_bin() + worker), 0};
    ledgers[worker].pages_read = ledgers[worker].source = 0;
    spills.emplace_back(ledgers[worker].spill.page);
  }
  device_.copy(view_.inboxes, inboxes.data(), {inboxes.size() * sizeof(inbox)});
  device_.copy(view_.spills, spills.data(), {spills.size() * sizeof(inbox)});
  device_.copy(view_.ledgers, ledgers.data(), {ledgers.size() * sizeof(ledger)});
}

void partition::shrink() {
  const std::scoped_lock lock(mutex_);
  if (clock_) clock_->shrink(device_, view_);
  if (heap_ && heap_->has_grown()) {
    heap_->restart();
    view_.dynamic.pages = heap_->pool();
    std::vector<worker_heap> heaps = read_array(view_.dynamic.heaps, view_.workers);
    for (worker_heap& each : heaps) each.left = 0;
    device_.copy(view_.dynamic.heaps, heaps.data(), {heaps.size() * sizeof(worker_heap)});
    const std::vector<u64> no_circles(std::size_t{view_.workers} * view_.dynamic.kinds * size_classes);
    device_.put(address_of(view_.dynamic.current_slabs), no_circles.data(), {no_circles.size() * sizeof(u64)});
  }
  // It may be passing on mail between the host and other ranks.
  if (!pages_.has_grown() || read_array(&view_.counters->credit, 1)[0] != 0) return;
  pages_.restart();
  view_.pool = pages_.pool();
  view_.racks = {};
  lay_inboxes(read_ledgers());
}

u32 partition::bundles_bound() const {
  const u64 most = std::ranges::max(read_array(view_.dynamic.heaps, view_.workers), {}, &worker_heap::bundles).bundles;
  return static_cast<u32>(std::min<u64>((most + 1) * view_.dynamic.all_workers, dynamic_bundles));
}

u64 partition::allocate(std::size_t bytes) {
  buffer allocated = device_.allocate(bytes);
  const u64 address = address_of(allocated.get());
  const std::scoped_lock lock(lent_mutex_);
  lent_[address] = std::move(allocated);
  return address;
}

void partition::release(u64 address) {
  const std::scoped_lock lock(lent_mutex_);
  lent_.erase(address);
}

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

template <class Work>
void partition::guarded(Work work) noexcept {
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
    timer_due_ = timer_in == never ? clock::time_point::max()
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
    device_.check();
  }
  for (page_supply* const supply : supplies()) {
    if (supply == nullptr || !supply->runs_low() || !supply->can_grow()) continue;
    // Growing is quickest with the kernel out, but a handler that is waiting for a page cannot leave.
    system_wide(signals.stop).store(view_.launch, memory_order_relaxed);
    if (!pages_wanted_since_) pages_wanted_since_ = now;
    if (now - *pages_wanted_since_ > 2ms) supply->grow(true);
  }
}

void partition::launch_if_needed() {
  const move_phase phase = view_.moving.phase;
  const bool is_finished = phase == move_phase::none ? is_held_ || has_ended_step()
                                                     : phase == move_phase::unpark && phases_launched_ == phases_;
  if (is_paused_ || is_finished) return;
  const u64 quiet = quiet_at();
  if ((quiet == words_sent_here() && until_timer() > duration::zero()) || errors_.has_failed()) return;
  if (pages_.runs_low() && !pages_.can_grow()) check_progress_at_limit();
  for (page_supply* const supply : supplies()) {
    if (supply != nullptr && supply->runs_low() && supply->can_grow()) supply->grow(false);
  }
  if (!clock_ && pages_.has_grown() && population_ / view_.workers >= actors_for_racks_) open_racks();
  view_.racks.take_mail = view_.racks.count != 0 && pages_.can_grow();
  launch();
}

void partition::launch() {
  ++view_.launch;
  resident_for_ = {};
  pages_wanted_since_.reset();
  partition_view view = view_;
  if (view.moving.phase != move_phase::none) view.clock.counters = nullptr;  // No window may open.
  if (view.moving.phase == move_phase::unpark) view.slice_ns = 0;
  phases_launched_ = phases_;
  device_.launch(view);
  last_watched_ = last_checked_ = clock::now();
  running_ = true;
}

/// At the limit, mail that is held may yet move as other mail is handled. If nothing does, it never will.
void partition::check_progress_at_limit() {
  u64 rounds = 0;
  u64 held_for = 0;
  for (const ledger& books : read_ledgers()) {
    rounds += books.rounds;
    if ((books.arrears & arrears::unsent) != 0 && books.held_for != 0) held_for = books.held_for;
  }
  if (held_for == 0 || rounds != rounds_at_limit_) last_progress_ = clock::now();
  rounds_at_limit_ = rounds;
  if (clock::now() - last_progress_ > 1s) throw limit_error(held_for);
}

/// Without a flag, the culprit is the receiver of mail that is held.
error partition::limit_error(u64 shortage) const {
  const std::string who = names_.describe(shortage & ~shortage::all);
  if ((shortage & shortage::of_ids) != 0)
    return make_error(errc::limit, "{}: its worker has no ids left to spawn with", who);
  if ((shortage & shortage::of_events) != 0) {
    return make_error(errc::limit, "no room for events for {}: pending events have reached {} (options::mail_bytes)",
                      who, size_text(static_cast<double>(clock_->pages().bytes())));
  }
  const bool is_heap = (shortage & shortage::of_heap) != 0 && heap_;
  const page_supply& supply = is_heap ? *heap_ : pages_;
  return make_error(errc::limit, "no room for {} {}: {} has reached {} (options::{}){}",
                    is_heap                               ? "the spawns, timers or stash of"
                    : (shortage & shortage::of_mail) != 0 ? "the sends of"
                                                          : "mail to",
                    who, is_heap ? "the heap" : "queued mail", size_text(static_cast<double>(supply.bytes())),
                    is_heap ? "heap_bytes" : "mail_bytes", supply.can_grow() ? ", and could not grow in time" : "");
}

account partition::audit() {
  account result;
  paused([&] {
    for (const ledger& books : read_ledgers()) {
      for (const auto count :
           {&ledger::handled, &ledger::spawned, &ledger::stopped, &ledger::combined, &ledger::dead_letters})
        result.sums.*count += books.*count;
      result.sums.open_requests += books.open_requests;
    }
    if (clock_) result.windows = view_.clock.signals->windows;
    result.launches = view_.launch;
    result.pool_bytes = pages_.bytes() + (clock_ ? clock_->pages().bytes() : 0);
    if (heap_)
      result.heap_bytes = u64{read_array(&view_.counters->heap_pool, 1)[0].new_pages} * heap_page_words * sizeof(word);
  });
  return result;
}

bool partition::is_worth_balancing() {
  const std::scoped_lock lock(mutex_);
  return running_ && (pages_.can_grow() || !pages_.runs_low());
}

std::vector<u64> partition::loads() {
  std::vector<u64> result;
  paused([&] {
    for (const ledger& books : read_array(view_.ledgers, view_.workers)) result.push_back(books.load);
  });
  return result;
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
