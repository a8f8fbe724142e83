#include "held_mail.hpp"

#include <algorithm>

namespace mailwarp::detail {

void held_mail::add(std::span<const word> event) {
  const std::scoped_lock lock(mutex_);
  arrived_.insert(arrived_.end(), event.begin(), event.end());
}

void held_mail::keep(const word* event) {
  later_.emplace(stamp_of(event), std::vector(event, event + length_of(*event)));
}

std::vector<word> held_mail::contents() {
  const std::scoped_lock lock(mutex_);
  std::vector<word> words = arrived_;
  for (const auto& [when, event] : later_) words.insert(words.end(), event.begin(), event.end());
  return words;
}

void held_mail::release(ticks time, const std::function<void(const word*)>& use) {
  std::vector<word> words;
  {
    const std::scoped_lock lock(mutex_);
    words.swap(arrived_);
  }
  for (; earliest() < time; later_.erase(later_.begin()))
    std::ranges::copy(later_.begin()->second, std::back_inserter(words));
  std::vector<const word*> due;
  for (const word* event = words.data(); event != words.data() + words.size(); event += length_of(*event)) {
    if (time_of(event) < time) {
      due.push_back(event);
    } else {
      keep(event);
    }
  }
  std::ranges::sort(due, [](const word* one, const word* other) { return precedes(one, other); });
  std::ranges::for_each(due, use);
}

}  // namespace mailwarp::detail
