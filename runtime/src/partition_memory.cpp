// A partition's memory: laying it out, lending it to rank 0, shrinking it, and reading its books.
#include <bit>
#include <mailwarp/device/timers.hpp>

#include "partition.hpp"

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
  view.test_time = plan.features.is_stepped ? 1 : 0;
  view.outbox_words = std::min(traits.batch_words + block_threads, plan.page_words - 1);
  view.batch_words = std::min(traits.batch_words, view.outbox_words);
  view.slice_ns = nanoseconds(settings.testing.slice, traits.slice);
  view.idle_ns = nanoseconds(settings.testing.idle_spell, 1ms);
  return view;
}

page_supply::sizes mail_sizes(const partition_view& view, const layout& plan, const options& settings) {
  const u32 inboxes = view.host_bin() + view.workers;
  return {plan.page_words, inboxes, or_usual(settings.testing.spare_pages, inboxes + 16), settings.mail_bytes,
          settings.testing.reserve_bytes};
}

partition_counters* place_counters(arena& fixed, partition_view& view) {
  const partition_counters initial;
  return view.counters = fixed.upload(std::span(&initial, 1));
}

}  // namespace

partition::partition(u32 index, device& hardware, const layout& plan, const options& settings, const catalog& names,
                     alarm& errors, std::function<port_backlog()> ports)
    : index_(index),
      device_(hardware),
      names_(names),
      errors_(errors),
      stuck_after_(settings.stuck_after),
      fixed_(device_),
      signals_(device_.allocate_on_host(sizeof(partition_signals))),
      view_(outline(index, plan, device_.traits(), settings)),
      pages_(device_, &place_counters(fixed_, view_)->pool, mail_sizes(view_, plan, settings)),
      probes_(device_, view_.workers, names.handlers(), plan.features.clock.has_value()),
      tolls_(device_, plan.page_words, view_.outbox_words),
      ports_(std::move(ports)),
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
                page_supply::sizes{heap_page_words, 0, spare, settings.heap_bytes, settings.testing.reserve_bytes});
  const u32 kinds = 1 + plan.features.spawnable_types;
  view_.dynamic = {heap_->pool(),
                   fixed_.take_array<worker_heap>(view_.workers),
                   fixed_.take_array<slab*>(std::size_t{view_.workers} * kinds * size_classes),
                   fixed_.take_array<slab*>(kinds > 1 ? dynamic_bundles : 0),
                   fixed_.take_array<timer_queue>(has_timers_ ? view_.workers * timer_queues : 0),
                   kinds,
                   plan.workers_before(index_),
                   plan.all_workers()};
  bind_bundles_from(nursery_bundles);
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
  to_host.reserve(host_.out.size());
  for (const outbound_lane& lane : host_.out) to_host.push_back(lane.device_inbox());
  device_.copy(view_.inboxes + view_.host_bin(), to_host.data(), {to_host.size() * sizeof(inbox)});
}

/// Gives every inbox and spill in the pool its first page.
void partition::lay_inboxes(std::vector<ledger> ledgers) {
  std::vector<inbox> inboxes;
  std::vector<inbox> spills;
  for (u32 bin = 0; bin < view_.host_bin(); ++bin) {
    inboxes.emplace_back(pages_.first_page(bin));
    ledger& reader = ledgers[view_.reader_of(bin)];
    reader.mail = {pages_.first_page(bin), 0};
    reader.pages_read = reader.source = 0;
  }
  for (u32 worker = 0; worker < view_.workers; ++worker) {
    ledgers[worker].spill = {pages_.first_page(view_.host_bin() + worker), 0};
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
    std::vector<worker_heap> heaps = read_array(device_, view_.dynamic.heaps, view_.workers);
    for (worker_heap& each : heaps) each.left = 0;
    device_.copy(view_.dynamic.heaps, heaps.data(), {heaps.size() * sizeof(worker_heap)});
    const std::vector<u64> no_circles(std::size_t{view_.workers} * view_.dynamic.kinds * size_classes);
    device_.put(address_of(static_cast<const void*>(view_.dynamic.current_slabs)), no_circles.data(),
                {no_circles.size() * sizeof(u64)});
  }
  // It may be passing on mail between the host and other ranks.
  if (!pages_.has_grown() || read_array(device_, &view_.counters->credit, 1)[0] != 0) return;
  pages_.restart();
  view_.pool = pages_.pool();
  view_.racks = {};
  lay_inboxes(read_ledgers());
}

u32 partition::bundles_bound() const {
  const u64 most =
      std::ranges::max(read_array(device_, view_.dynamic.heaps, view_.workers), {}, &worker_heap::bundles).bundles;
  return static_cast<u32>(std::min<u64>((most + 1) * view_.dynamic.all_workers, dynamic_bundles));
}

void partition::bind_bundles_from(u32 bundle) {
  const std::vector<u32> taken(view_.workers, (bundle - 1) / view_.dynamic.all_workers);
  device_.put(address_of(view_.dynamic.heaps) + offsetof(worker_heap, bundles), taken.data(),
              {sizeof(u32), taken.size(), sizeof(worker_heap)});
}

std::vector<cursor> partition::spill_fronts() const {
  std::vector<cursor> fronts;
  for (const ledger& books : read_array(device_, view_.ledgers, view_.workers)) fronts.push_back(books.spill);
  return fronts;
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

account partition::audit() const {
  account result{.profile = probes_.read_profile()};
  const std::vector<ledger> ledgers = read_ledgers();
  u64 queued = read_array(device_, &view_.counters->credit, 1)[0];
  for (const ledger& books : ledgers) {
    queued -= static_cast<u64>(books.credit);
    for (const auto count :
         {&ledger::handled, &ledger::spawned, &ledger::stopped, &ledger::combined, &ledger::dead_letters})
      result.sums.*count += books.*count;
    result.sums.open_requests += books.open_requests;
  }
  const std::vector<queue_state> queues = read_queues(ledgers);
  for (u32 bin = 0; bin < queues.size(); ++bin) {
    const u64 backlog = std::min(queues[bin].backlog, queued) * sizeof(word);
    if (bin >= view_.workers) {
      result.link_backlogs.push_back(backlog);
      continue;
    }
    result.workers.push_back({ledgers[bin].handled, ledgers[bin].rounds,
                              static_cast<double>(ledgers[bin].load) / device_.traits().speed * 1e-9, backlog,
                              result.profile.lane_use.empty() ? 0 : result.profile.lane_use[bin]});
  }
  if (clock_) result.windows = view_.clock.signals->windows;
  result.launches = view_.launch;
  result.pool_bytes = pages_.bytes() + (clock_ ? clock_->pages().bytes() : 0);
  if (heap_)
    result.heap_bytes =
        u64{read_array(device_, &view_.counters->heap_pool, 1)[0].new_pages} * heap_page_words * sizeof(word);
  return result;
}

baggage partition::weigh() {
  baggage held{pages_.use(), heap_ ? heap_->use() : pool_use{}};
  if (clock_) held.mail.bytes += clock_->pages().use().bytes;
  return held;
}

bool partition::is_worth_balancing() {
  const std::scoped_lock lock(mutex_);
  return running_ && !pages_.is_at_limit();
}

std::vector<u64> partition::loads() {
  std::vector<u64> result;
  paused([&] {
    for (const ledger& books : read_array(device_, view_.ledgers, view_.workers)) result.push_back(books.load);
  });
  return result;
}

}  // namespace mailwarp::detail
