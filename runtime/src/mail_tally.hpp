// Says whom a sample of mail is for.
#pragma once

#include <mailwarp/device/envelope.hpp>
#include <span>

#include "catalog.hpp"

namespace mailwarp::detail {

class mail_tally {
 public:
  /// Whole messages, which stand for a queue of `queued_words`.
  void add(std::span<const word> sample, u64 queued_words);
  /// "75% for actor counter[7] (id 65543), message add; 20% for ...", or nothing.
  [[nodiscard]] std::string describe(const catalog& names) const;

 private:
  struct share {
    double words = 0;
    std::map<u32, double> by_id;
  };

  std::map<u32, share> by_handler_;
  double words_ = 0;
};

}  // namespace mailwarp::detail
