// A process's way to its system: the engine on rank 0, and on another rank calls to it.
#pragma once

#include "engine.hpp"
#include "ranks/outpost.hpp"

namespace mailwarp::detail {

class gateway {
 public:
  gateway(const program_table& program, const options& settings);

  template <auto Function, class... Arguments>
  // NOLINTNEXTLINE(modernize-use-nodiscard): as the function that it calls
  auto call(const Arguments&... arguments) const {
    if constexpr (std::is_same_v<typename procedure<Function>::owner, engine>) {
      if (director) return (director.get()->*Function)(arguments...);
    }
    return post_->notes.call<Function>(0, 0, arguments...);
  }

  [[nodiscard]] const catalog& names() const { return director ? director->here.names : post_->here.names; }
  /// For what only rank 0 can do.
  [[nodiscard]] engine& director_for(const char* call) const;
  void close(bool is_abrupt) const noexcept { director ? director->shut_down(is_abrupt) : post_->leave(); }

  const cluster ranks;
  const bool has_clock;
  std::shared_ptr<engine> director;  ///< Null on other ranks.
  system_facts facts;

 private:
  std::shared_ptr<outpost> post_;
};

}  // namespace mailwarp::detail
