#include "host_link.hpp"

#include <bit>
#include <mailwarp/device/host_team.hpp>
#include <mailwarp/device/receive.hpp>

namespace mailwarp::detail {
namespace {

constexpr u32 outbound_pages = 4;
constexpr u32 batch_words = 4096;

}  // namespace

inbound_lane::inbound_lane(device& owner, u32 ring_words)
    : memory_(owner.allocate_on_host(sizeof(link_counts) + ring_words * sizeof(word))),
      end_{reinterpret_cast<word*>(memory_.get() + sizeof(link_counts)), reinterpret_cast<link_counts*>(memory_.get()),
           static_cast<u32>(std::countr_zero(ring_words)), false} {}

std::size_t inbound_lane::write(std::span<const word> words) {
  const std::scoped_lock lock(mutex_);
  const link_end ring = end_;
  const u64 start = written_;
  if (accepted_ + ring.size() < start + words.size()) accepted_ = system_wide(ring.counts->accepted).load(memory_order_acquire);
  std::size_t count = std::min<std::size_t>(words.size(), accepted_ + ring.size() - start);
  if (count < words.size()) count -= position_of(words[count]);
  // Counted first: the idle check relies on no word being imported before it is counted as written.
  written_ += count;
  system_wide(ring.counts->written).store(written_, memory_order_release);
  for (std::size_t i = 0; i < count; ++i) store_word(ring.slot(start + i), words[i], ring.lap(start + i));
  return count;
}

outbound_lane::outbound_lane(device& owner, u32 page_words)
    : page_words_(page_words),
      memory_(owner.allocate_on_host(std::size_t{outbound_pages} * page_words * sizeof(word) + sizeof(u32))),
      pages_{address_of(memory_.get()), reinterpret_cast<u32*>(memory_.get() + std::size_t{outbound_pages} * page_words * sizeof(word)), outbound_pages},
      next_word_(pages_.page(0, page_words)) {}

u32 outbound_lane::turns_to_empty(u32 page_words) { return outbound_pages * (2 * page_words / batch_words + 2); }

bool outbound_lane::drain(bool patient, const sink& deliver) {
  std::unique_lock lock(mutex_, std::defer_lock);
  if (patient) {
    lock.lock();
  } else {
    const u64 next = next_word_.load(std::memory_order_relaxed);
    if (system_wide(words_at(next)->tag).load(memory_order_relaxed) >> word::lap_shift != lap_at(next) || !lock.try_lock()) return false;
  }
  const u64 page = pages_.page(finished_, page_words_);
  word* const from = words_at(page) + slot_;
  host_team team;
  batch_.resize(batch_words);
  const receipt got = receive(team, batch_.data(), std::min(batch_words, page_words_ - slot_), 0, [&](u32 i) { return from + i; },
                              [&](u32) { return lap_at(page); }, no_visit{});
  slot_ += got.words;
  if (got.page_ended) {
    fill_page(team, page, slot_ + 1, page_words_);
    slot_ = 0;
    system_wide(*pages_.finished).store(++finished_, memory_order_release);  // Pairs with `inbox::next_page`.
  }
  next_word_.store(pages_.page(finished_, page_words_) + slot_ * sizeof(word), std::memory_order_relaxed);
  if (got.words != 0) deliver({batch_.data(), got.words});
  return got.words != 0 || got.page_ended;
}

host_link::host_link(device& owner, const layout& plan) {
  for (u32 lane = 0; lane < plan.host_lanes; ++lane) {
    in.emplace_back(owner, plan.host_ring_words);
    out.emplace_back(owner, plan.page_words);
  }
}

}  // namespace mailwarp::detail
