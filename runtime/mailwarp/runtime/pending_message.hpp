// A message that a test system has yet to deliver.
#pragma once

#include <mailwarp/device/envelope.hpp>
#include <optional>
#include <string>
#include <typeindex>
#include <vector>

namespace mailwarp {

struct pending_message {
  std::string text;  ///< "the host to counter[7] (id 65543): add".
  std::type_index type;
  std::vector<detail::word> words;

  template <class A>
  [[nodiscard]] bool is_for(ref<A> actor) const {
    const detail::handle to = detail::receiver_in(words[0]);
    return to.id == actor.handle.id && to.generation() == actor.handle.generation();
  }

  /// The message, if it is an `M`.
  template <class M>
  [[nodiscard]] std::optional<M> as() const {
    return type == typeid(M) ? std::optional(detail::codec<M>::decode(words.data())) : std::nullopt;
  }
};

}  // namespace mailwarp
