#include "clockwork.hpp"

#include <array>

#include "layout.hpp"

namespace mailwarp::detail {
namespace {

page_supply::sizes sheet_sizes(const device& owner, const partition_view& view, const options& settings) {
  constexpr u32 sheets_each = 12;
  return {std::min(owner.traits().batch_words, view.pool.page_words), 0,
          or_usual(settings.testing.spare_pages, sheets_each * view.workers), settings.mail_bytes,
          settings.testing.reserve_bytes};
}

}  // namespace

clockwork::clockwork(device& owner, arena& fixed, partition_view& view, const clock_options& clock,
                     const options& settings)
    : signals_(owner.allocate_on_host(sizeof(clock_signals))),
      counters_(fixed.upload<clock_counters>(
          std::array{clock_counters{.tallies = {fresh_tally(view.workers), fresh_tally(view.workers)}}})),
      pages_(owner, &counters_->pool, sheet_sizes(owner, view, settings)) {
  view.batch_words = std::min(view.batch_words, pages_.pool().page_words - 1);
  view.clock = {pages_.pool(),
                fixed.upload<calendar>(std::vector<calendar>(view.workers)),
                counters_,
                signals(),
                clock.lookahead,
                clock.seed,
                false};
}

void clockwork::shrink(device& owner, partition_view& view) {
  if (!pages_.has_grown()) return;
  pages_.restart();
  view.clock.pages = pages_.pool();
  const std::vector<u32> zeros(view.workers);
  owner.put(address_of(view.clock.calendars) + offsetof(calendar, between_launches) + offsetof(agenda, spares),
            zeros.data(), {sizeof(u32), zeros.size(), sizeof(calendar)});
}

void clockwork::give(const grant& next) {
  const auto lap = static_cast<u32>(++grants_ % 2);
  const envelope<2> packed = next.packed();
  store_word(signals()->granted, packed.words[0], lap);
  store_word(signals()->granted + 1, packed.words[1], lap);
}

}  // namespace mailwarp::detail
