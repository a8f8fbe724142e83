// Says whom queued mail is for.
#pragma once

#include "catalog.hpp"
#include "page_reader.hpp"

namespace mailwarp::detail {

struct mail_queue {
  u64 words;  ///< About how many it holds.
  std::function<void(const page_use&)> read;
};

/// "75% for actor counter[7] (id 65543), message add; 20% for ...", or nothing. Reads up to about 32 MiB, from the
/// queues' fronts and in proportion to their lengths. It keeps one page at a time, since memory may have run out.
[[nodiscard]] std::string tally_mail(std::span<const mail_queue> queues, const catalog& names);

}  // namespace mailwarp::detail
