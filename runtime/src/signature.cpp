#include "signature.hpp"

#include <algorithm>

#include "text.hpp"

namespace mailwarp::detail {
namespace {

std::vector<program_table (*)()>& known_programs() {
  static std::vector<program_table (*)()> makers;
  return makers;
}

bool has_same_types(const program_table& one, const program_table& other) {
  return std::ranges::equal(one.types, other.types, {}, &actor_type::type, &actor_type::type);
}

}  // namespace

bool register_program(program_table (*make)()) noexcept {
  known_programs().push_back(make);
  return true;
}

signature signature_of(const program_table& program) {
  signature result{program.features.clock ? "simulation<" : "system<", {}};
  for (const actor_type& each : program.types) {
    type_signature& added = result.types.emplace_back(
        type_signature{name_of(each.type), each.state_bytes, each.record_bytes, each.message_sizes});
    for (const std::type_index message : each.accepts) added.messages.push_back(name_of(message));
    if (!added.name.starts_with("mailwarp::detail::"))
      result.name += (result.types.size() == 1 ? "" : ", ") + added.name;
  }
  result.name += '>';
  return result;
}

std::string difference(const signature& theirs, const signature& own) {
  if (theirs.name != own.name) return fmt::format("it is from a {}, and this is a {}", theirs.name, own.name);
  const auto [old, now] = std::ranges::mismatch(theirs.types, own.types);
  if (old == theirs.types.end() || now == own.types.end()) return theirs == own ? "" : "their features differ";
  if (old->state_bytes != now->state_bytes)
    return fmt::format("{} had {} bytes of state, and has {} now", now->name, old->state_bytes, now->state_bytes);
  return fmt::format("{} had other features, other messages, or messages of other sizes", now->name);
}

program_match match_program(const signature& wanted, const program_table* own, u32 rank) {
  if (own != nullptr) {
    const signature mine = signature_of(*own);
    if (mine == wanted) return {*own, {}};
    return {*own, fmt::format("ranks have different actor types: rank 0 has {}, and rank {} has {}", wanted.name, rank,
                              mine.name != wanted.name ? mine.name : "those names with other messages or sizes")};
  }
  program_match found{{},
                      fmt::format("ranks have different actor types: the program of rank {} has no {} like rank 0's",
                                  rank, wanted.name)};
  for (const auto make : known_programs()) {
    program_table candidate = make();
    if (signature_of(candidate) != wanted) continue;
    if (found.refusal.empty() && !has_same_types(candidate, found.table))
      return {{}, fmt::format("rank {} cannot tell two systems named {} apart; rename an actor", rank, wanted.name)};
    if (found.table.cuda == nullptr) found = {std::move(candidate), {}};
  }
  return found;
}

}  // namespace mailwarp::detail
