// One system's notes on one rank: calls and their replies, links, and the news of a failure.
#pragma once

#include <future>
#include <set>

#include "../alarm.hpp"
#include "post_office.hpp"
#include "procedure.hpp"

namespace mailwarp::detail {

class exchange final : desk {
 public:
  struct handlers {
    /// On a thread of its own, so it may wait. What it throws goes to the caller.
    std::function<void(note& request, note& reply)> serve;
    /// On the office's thread.
    std::function<void(note& message)> take_link_note;
  };

  /// A failure in `errors` reaches every rank.
  exchange(std::shared_ptr<post_office> office, u32 system, alarm& errors);
  exchange(const exchange&) = delete;
  exchange& operator=(const exchange&) = delete;
  ~exchange() override { close(); }

  void open(handlers given);
  /// Once the system has ended: no call will be answered any more.
  void hang_up();
  /// The same, and waits for the calls that are being served.
  void close() noexcept;

  [[nodiscard]] u32 rank() const { return office_->rank(); }
  [[nodiscard]] u32 size() const { return office_->size(); }

  void send(u32 to, note message);

  /// Returns a function that waits for the result, for at most a given time. `object` tells partitions apart.
  template <auto Function, class... Arguments>
  [[nodiscard]] auto start(u32 rank, u32 object, const Arguments&... arguments) {
    using called = procedure<Function>;
    note request(procedures_of<typename called::owner>::template request_for<Function>(object));
    called::pack(request, arguments...);
    return [rank, reply = request_from(rank, std::move(request)), &arguments...](duration timeout) mutable {
      note answer = await(rank, reply, timeout);
      return called::unpack(answer, arguments...);
    };
  }

  template <auto Function, class... Arguments>
  auto call(u32 rank, u32 object, const Arguments&... arguments) {
    return start<Function>(rank, object, arguments...)(forever);
  }

  /// Whether a note with nothing but this subject has come from `rank`.
  [[nodiscard]] bool has_heard(u32 rank, subject about) const;
  /// Whether the office has lost `rank`.
  [[nodiscard]] bool has_lost(u32 rank) const;

 private:
  void receive(u32 from, note message) override;
  void lose(u32 rank, const error& reason) override;

  [[nodiscard]] std::future<note> request_from(u32 rank, note request);
  [[nodiscard]] static note await(u32 rank, std::future<note>& reply, duration timeout);
  void spread_failure(const error& reason);
  void serve_requests();

  std::shared_ptr<post_office> office_;
  u32 system_;
  alarm& errors_;
  handlers handlers_;

  mutable std::mutex mutex_;
  u32 last_call_ = 0;
  std::map<std::pair<u32, u32>, std::promise<note>> awaited_;  // By rank and call.
  std::map<u32, error> lost_;
  std::set<std::pair<u32, subject>> heard_;

  std::condition_variable requested_;
  std::deque<std::pair<u32, note>> requests_;
  std::vector<std::thread> servers_;
  std::size_t idle_servers_ = 0;
  bool is_closed_ = false;
};

}  // namespace mailwarp::detail
