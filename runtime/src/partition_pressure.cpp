// A partition's backlogs: the tolls for them, and the pause at a limit.
#include <mailwarp/device/heap.hpp>

#include "partition.hpp"
#include "text.hpp"

namespace mailwarp::detail {

using namespace std::chrono_literals;

namespace {

/// How errors speak of a pool.
struct pool_words {
  std::string_view subject;
  std::string_view option;
  std::string_view contents;
};

pool_words words_for(pool_kind kind) {
  if (kind == pool_kind::heap) return {"the heap has", "options::heap_bytes", "the spawns, timers or stash of"};
  if (kind == pool_kind::events) return {"pending events have", "options::mail_bytes", "events for"};
  return {"queued mail has", "options::mail_bytes", "the sends of"};
}

}  // namespace

std::vector<queue_state> partition::read_queues(std::span<const ledger> ledgers) const {
  const u64 page_words = view_.pool.page_words;
  std::vector<queue_state> queues;
  for (inbox& each : read_array(device_, view_.inboxes, view_.host_bin())) {
    const ledger& reader = ledgers[view_.reader_of(static_cast<u32>(queues.size()))];
    const u64 slot = reader.source == 0 ? reader.mail.slot : 0;
    const cursor end = each.end();
    const u64 pages = end.page == reader.mail.page
                          ? 0
                          : static_cast<u64>(std::max(static_cast<i32>(each.turns() - reader.pages_read), 0));
    queues.push_back({std::max(pages * page_words + end.slot, slot) - slot, reader.pages_read * page_words + slot});
  }
  return queues;
}

void partition::review_tolls() {
  constexpr duration interval = 5ms;
  if (clock_) return;
  if (!pages_.runs_low() && clock::now() - tolls_reviewed_ < interval) return;
  tolls_reviewed_ = clock::now();
  const port_backlog ports = backlog_of_ports();
  if (!pages_.has_grown() && view_.tolls.by_bin == nullptr && ports.being_read.backlog < tolls_.threshold() / 2) return;
  std::vector<queue_state> queues = read_queues(read_ledgers());
  std::vector<u64> by_station(view_.warden());
  for (u32 bin = 0; bin < queues.size(); ++bin) by_station[view_.reader_of(bin)] = queues[bin].backlog;
  // An importer's backlog is what waits for it at the other end. Without that, a cycle of links could jam.
  for (u32 link = 0; link < links_.size(); ++link) {
    u64& own = by_station[view_.workers + link];
    const auto queued = system_wide(links_[link].counts->queued);
    link < view_.importers ? static_cast<void>(own = queued.load()) : queued.store(own);
  }
  queues.push_back(ports.being_read);
  view_.tolls = tolls_.review(queues, by_station);
}

/// A handler that waits for a page cannot leave. So once the kernel is overdue, one that still waits gets some.
void partition::lend_past_limit() {
  constexpr duration interval = 5ms;
  if (resident_for_ - duration(view_.slice_ns) < interval ||
      clock::now() - lent_at_.value_or(clock::time_point{}) < interval)
    return;
  for (page_supply* const supply : supplies()) {
    if (supply != nullptr && supply->is_at_limit() && supply->was_awaited() && lent_at_) supply->overdraw(true);
  }
  lent_at_ = clock::now();
}

/// At the limit, mail that is held may yet move as other mail is handled. If nothing does, it never will.
page_supply* partition::stuck_supply() {
  u64 progress = 0;
  page_supply* wanted = nullptr;
  for (const ledger& books : read_ledgers()) {
    const bool is_unfiled = (books.arrears & arrears::unfiled) != 0;
    progress += is_unfiled ? 0 : books.rounds;
    if ((books.arrears & arrears::unsent) != 0 && books.held_for != 0 && pages_.is_at_limit()) wanted = &pages_;
    if (is_unfiled && clock_->pages().is_at_limit()) wanted = &clock_->pages();
  }
  if (std::exchange(progress_at_limit_, progress) != progress || wanted == nullptr) last_progress_ = clock::now();
  return clock::now() - last_progress_ > 1s ? wanted : nullptr;
}

bool partition::may_run() {
  if (view_.moving.phase != move_phase::none) {  // A move cannot stop half way.
    if (!pages_.is_at_limit() || !pages_.is_exhausted()) return true;
    if (!pages_.overdraw(false) && stuck_supply() != nullptr)
      throw make_error(errc::limit, "{}", describe_limit(pages_));
    return true;
  }
  if (jam_ == jam::of_pool) return false;
  if (const port_backlog ports = backlog_of_ports(); ports.words * sizeof(word) > pages_.limit_bytes()) {
    set_jam(ports.being_read.backlog > ports.words / 2 ? jam::behind_reader : jam::of_ports,
            fmt::format("mail that waits in ports has reached {} (options::mail_bytes), most of it in the one with id "
                        "{}; read it, or call raise_limits",
                        size_text(static_cast<double>(pages_.limit_bytes())), ports.fullest));
    return false;
  }
  set_jam(jam::none, {});
  const auto is_at_limit = [](page_supply* each) { return each != nullptr && each->is_at_limit(); };
  if (std::ranges::none_of(supplies(), is_at_limit)) return true;
  page_supply* full = stuck_supply();
  for (page_supply* const supply : supplies()) {
    if (is_at_limit(supply) && supply->is_overdrawn()) full = supply;
  }
  if (full != nullptr)
    set_jam(jam::of_pool, describe_limit(*full) + "; nothing is lost, and raise_limits lets it go on");
  return full == nullptr;
}

void partition::set_jam(jam kind, const std::string& cause) {
  if (jam_.exchange(kind) == kind) return;
  errors_.note_jam(index_, kind <= jam::behind_reader ? ""
                                                      : fmt::format("partition {} on {} has paused: {}", index_,
                                                                    device_.traits().name, cause));
}

void partition::raise_limits(const limits& wanted) {
  paused([&] {
    const std::scoped_lock lock(mutex_);
    if (wanted.mail_bytes) view_.pool = pages_.raise_limit(*wanted.mail_bytes);
    if (wanted.mail_bytes && clock_) view_.clock.pages = clock_->pages().raise_limit(*wanted.mail_bytes);
    if (wanted.heap_bytes && heap_) view_.dynamic.pages = heap_->raise_limit(*wanted.heap_bytes);
    last_progress_ = clock::now();
    set_jam(jam::none, {});
  });
}

port_backlog partition::backlog_of_ports() const { return ports_ ? ports_() : port_backlog{}; }

pool_kind partition::kind_of(const page_supply& supply) const {
  return &supply == &pages_ ? pool_kind::mail : heap_ && &supply == &*heap_ ? pool_kind::heap : pool_kind::events;
}

std::string partition::describe_limit(const page_supply& full) const {
  const pool_kind kind = kind_of(full);
  const pool_words words = words_for(kind);
  const std::string shares = tally_mail(kind == pool_kind::events ? pending_events() : queued_mail(), names_);
  return fmt::format("{} reached {} ({}){}{}", words.subject, size_text(static_cast<double>(full.limit_bytes())),
                     full.was_refused() ? "no more memory could be allocated" : words.option,
                     kind == pool_kind::heap ? describe_heap(full.limit_bytes()) : "",
                     shares.empty() ? "" : "; the mail is " + shares);
}

std::string partition::describe_heap(std::size_t bytes) const {
  constexpr u32 most_samples = 256;
  std::vector<u64> slabs =
      read_array(device_, pointer_to<u64>(slab_table()), view_.dynamic.kinds > 1 ? bundles_bound() : 0);
  std::erase(slabs, 0U);
  const std::size_t step = slabs.size() / most_samples + 1;
  std::vector<u64> by_kind(view_.dynamic.kinds);
  for (std::size_t i = 0; i < slabs.size(); i += step) {
    const slab header = read_array(device_, pointer_to<slab>(slabs[i]), 1)[0];
    by_kind[header.kind] += u64{header.count} * header.stride * step;
  }
  const auto kind = static_cast<u32>(std::ranges::max_element(by_kind) - by_kind.begin());
  return by_kind[kind] < bytes / 4 ? ", mostly with timers, stashes and monitors"
                                   : ", mostly with actors of type " + name_of(names_.spawnable(kind).type);
}

std::vector<mail_queue> partition::queued_mail() const {
  const std::vector<ledger> ledgers = read_ledgers();
  std::vector<mail_queue> queues;
  const auto add_inbox = [&](u64 words, cursor front) {
    queues.push_back(
        {words, [=, this](const page_use& use) { read_mail(device_, front, view_.pool.page_words, use); }});
  };
  for (u32 bin = 0; const queue_state& queue : read_queues(ledgers)) {
    const ledger& reader = ledgers[view_.reader_of(bin)];
    const bool is_in_rack = reader.source != 0;
    add_inbox(queue.backlog, is_in_rack ? read_array(device_, view_.racks.places_of(bin), 1)[0] : reader.mail);
    // Nobody counts the words of a rack or a spill.
    if (is_in_rack) add_inbox(view_.pool.page_words, reader.mail);
    if ((reader.arrears & arrears::spilled) != 0) add_inbox(view_.pool.page_words, reader.spill);
    ++bin;
  }
  return queues;
}

std::vector<mail_queue> partition::pending_events() const {
  const u32 page_words = view_.clock.pages.page_words;
  std::vector<mail_queue> queues;
  const auto add_pile = [&](const pile& each) {
    if (each.top.page != no_page)
      queues.push_back({each.words, [=, this](const page_use& use) { read_pile(device_, each.top, page_words, use); }});
  };
  for (u32 worker = 0; worker < view_.workers; ++worker) {
    const calendar events = read_array(device_, view_.clock.calendars + worker, 1)[0];
    std::ranges::for_each(events.dated, add_pile);
    std::ranges::for_each(events.stack, add_pile);
    add_pile({events.between_launches.hand, page_words});
  }
  return queues;
}

/// For a handler that has been refused a page for good.
error partition::limit_error(u64 shortage) const {
  const std::string who = names_.describe(shortage & ~shortage::all);
  if ((shortage & shortage::of_ids) != 0)
    return make_error(errc::limit, "{}: its worker has no ids left to spawn with", who);
  const page_supply& supply = (shortage & shortage::of_heap) != 0 && heap_ ? *heap_
                              : (shortage & shortage::of_events) != 0      ? clock_->pages()
                                                                           : pages_;
  const pool_words words = words_for(kind_of(supply));
  return make_error(errc::limit, "no room for {} {}: {} reached {} ({}){}", words.contents, who, words.subject,
                    size_text(static_cast<double>(supply.bytes())), words.option,
                    supply.can_grow() ? ", and could not grow in time" : "");
}

}  // namespace mailwarp::detail
