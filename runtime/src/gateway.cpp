#include "gateway.hpp"

#include "text.hpp"

namespace mailwarp::detail {

gateway::gateway(const program_table& program, const options& settings)
    : ranks(settings.ranks ? *settings.ranks : cluster::launched()), has_clock(program.features.clock) {
  if (ranks.rank() == 0) {
    director = make_unless_abandoned<engine>(program, settings, ranks.office());
  } else {
    std::optional<note> announcement = ranks.office()->next_announcement(settings.stuck_after);
    if (!announcement) throw error(errc::rank_lost, "rank 0 has ended without starting this system");
    post_ = outpost::start(ranks.office(), *announcement, &program);
    post_->await_opening();
  }
  facts = call<&engine::facts>();
}

engine& gateway::director_for(const char* call) const {
  if (!director) reject("only rank 0 can call {}", call);
  return *director;
}

}  // namespace mailwarp::detail
