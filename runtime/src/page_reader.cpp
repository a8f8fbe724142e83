#include "page_reader.hpp"

#include <mailwarp/device/host_team.hpp>
#include <mailwarp/device/receive.hpp>

namespace mailwarp::detail {

void read_mail(memory& home, cursor front, u32 page_words, const page_use& use) {
  std::vector<word> copy(page_words);
  for (host_team team;;) {
    const u32 count = page_words - front.slot;
    home.get(copy.data(), address_of(words_at(front.slots())), {count * sizeof(word)});
    const receipt got = receive(team, page_source{address_of(copy.data()) | lap_at(front.page)}, copy.data(), count, 0);
    if ((got.words != 0 && !use({copy.data(), got.words})) || !got.page_ended) return;
    front = {page_after(copy[got.words]), 0};
  }
}

void read_pile(memory& home, sheet top, u32 page_words, const page_use& use) {
  while (top.page != no_page && use(read_array(home, words_at(top.page), top.words)))
    top = read_array(home, sheet_below(top.page, page_words), 1)[0];
}

}  // namespace mailwarp::detail
