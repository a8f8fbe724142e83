// Looks at the mail in an inbox of a paused partition, from the host, and leaves it there.
#pragma once

#include "device.hpp"

namespace mailwarp::detail {

/// Gives `use` the messages from `front` on, a page at a time, until they end or it returns false.
void read_mail(memory& home, cursor front, u32 page_words, const std::function<bool(std::span<const word>)>& use);

/// Calls `use` with each of the whole messages that lie end to end in `words`.
template <class Word, class Use>
void for_each_message(std::span<Word> words, Use use) {
  for (std::size_t at = 0, length = 0; at < words.size(); at += length) {
    length = length_of(words[at]);
    use(words.subspan(at, length));
  }
}

}  // namespace mailwarp::detail
