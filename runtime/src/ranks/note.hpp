// What ranks send each other on the host: a heading, and values one after another.
#pragma once

#include <mailwarp/actor/config.hpp>
#include <string>

#include "../packed_values.hpp"

namespace mailwarp::detail {

enum class subject : u8 {
  // Between post offices.
  heartbeat,
  goodbye,
  announcement,
  // Within a system.
  request,
  reply,
  refusal,  ///< A reply that is an error.
  link,
  news,     ///< A partition's report of idleness has changed.
  jam,      ///< A partition has paused at a limit, or gone on.
  failure,  ///< The system has ended.
  opened,
  left,  ///< A rank's own threads are done with the system.
};

struct heading {
  subject about;
  u8 service = 0;
  u16 procedure = 0;
  u32 object = 0;
  u32 system = 0;
  u32 call = 0;
};

class note : public packed_values {
 public:
  explicit note(const heading& top) : note(std::vector<std::byte>(sizeof top)) { this->top() = top; }
  explicit note(std::vector<std::byte> received) : packed_values(std::move(received)) { skip(sizeof(heading)); }

  [[nodiscard]] heading& top() { return *reinterpret_cast<heading*>(bytes_.data()); }
};

static_assert(sizeof(heading) == note::unit);

}  // namespace mailwarp::detail
