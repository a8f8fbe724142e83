// Looks at the mail in an inbox or a pile of a paused partition, from the host, and leaves it there.
#pragma once

#include <mailwarp/device/clock.hpp>

#include "device.hpp"

namespace mailwarp::detail {

/// Gets the whole messages of one page, and returns whether it wants the next.
using page_use = std::function<bool(std::span<const word>)>;

void read_mail(memory& home, cursor front, u32 page_words, const page_use& use);
void read_pile(memory& home, sheet top, u32 page_words, const page_use& use);

/// Calls `use` with each of the whole messages that lie end to end in `words`.
template <class Word, class Use>
void for_each_message(std::span<Word> words, Use use) {
  for (std::size_t at = 0, length = 0; at < words.size(); at += length) {
    length = length_of(words[at]);
    use(words.subspan(at, length));
  }
}

}  // namespace mailwarp::detail
