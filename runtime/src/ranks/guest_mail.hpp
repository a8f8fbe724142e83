// On rank 0: the futures and ports of other ranks' threads, which fetch their mail from here.
#pragma once

#include <map>

#include "../mailroom.hpp"
#include "procedure.hpp"

namespace mailwarp::detail {

class engine;

class guest_mail {
 public:
  explicit guest_mail(engine& system) : system_(system) {}

  /// Returns the request's tag.
  [[nodiscard]] u32 expect_reply();
  /// Empty after `timeout`.
  [[nodiscard]] std::vector<word> await_reply(u32 tag, duration timeout);
  void forget_reply(u32 tag);

  [[nodiscard]] handle open_port(stamps form, std::optional<handle> saved);
  /// Likewise.
  [[nodiscard]] std::vector<word> take(handle port, std::size_t most, duration timeout);
  void close_port(handle port);

 private:
  engine& system_;
  std::mutex mutex_;
  std::map<u32, std::shared_ptr<reply_slot>> replies_;
  std::map<u32, std::shared_ptr<port_queue>> ports_;
};

template <>
struct procedures_of<guest_mail>
    : procedure_list<service::guest_mail, &guest_mail::expect_reply, &guest_mail::await_reply,
                     &guest_mail::forget_reply, &guest_mail::open_port, &guest_mail::take, &guest_mail::close_port> {};

}  // namespace mailwarp::detail
