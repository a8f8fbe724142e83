// A checkpoint as users see it, and the engine's part in saving and restoring.
#include <mailwarp/runtime/checkpoint.hpp>

#include "../engine.hpp"
#include "../text.hpp"
#include "archivist.hpp"

namespace mailwarp {

using namespace detail;

checkpoint::checkpoint(const std::string& path) : contents_(std::make_shared<opened_checkpoint>(path)) {}

std::optional<clock_options> checkpoint::clock() const {
  const saved_clock& saved = contents_->head.clock;
  return saved.lookahead != 0 ? std::optional(clock_options{saved.lookahead, saved.seed}) : std::nullopt;
}

const std::string& checkpoint::bytes_at(std::size_t index, std::size_t count, std::size_t size,
                                        bool is_sequence) const {
  const std::vector<std::string>& all = contents_->head.extras;
  const std::string& name = contents_->rest.name();
  if (all.size() != count) throw make_error(errc::bad_file, "'{}' has {} extras, not {}", name, all.size(), count);
  if (is_sequence ? all[index].size() % size != 0 : all[index].size() != size) {
    throw make_error(errc::bad_file, "extra {} of '{}' has {} bytes, not {}{}", index + 1, name, all[index].size(),
                     is_sequence ? "a multiple of " : "", size);
  }
  return all[index];
}

namespace detail {

void engine::save(const std::string& path, const std::vector<std::string>& extras) {
  const host_range range("save");
  if (bench) reject("a test system cannot be saved");
  block_writer file(path);
  between_windows([&] {
    moves_.lift_all([&](std::span<const consignment> all) {
      std::vector<account> books;
      for (const partition_ref& each : partitions) books.push_back(each.call<&partition::audit>());
      saved_head head{here.types(), virtual_time_ ? virtual_time_->describe() : saved_clock{}, add_up(books)};
      for (const auto& [type, ref] : singletons_) head.singletons.push_back(ref);
      head.host_mail = mail.describe();
      head.extras = extras;
      put_part(file, head);
      archivist(actors).save(file, all);
      if (!virtual_time_) return;
      for (const std::vector<word>& events : virtual_time_->waiting()) {
        const std::vector<word> narrower = actors.for_split_bundles(events);
        if (!events.empty()) file.put(std::as_bytes(std::span(narrower.empty() ? events : narrower)));
      }
    });
  });
  file.commit();
}

void engine::restore(const opened_checkpoint& saved) {
  const host_range range("restore");
  const saved_head& head = saved.head;
  block_reader file = saved.rest;
  if (const std::string change = difference(head.types, here.types()); !change.empty())
    throw make_error(errc::bad_file, "the checkpoint '{}' has other actor types: {}", file.name(), change);
  mail.restore(file, head.host_mail);
  archivist records(actors);
  moves_.set_down([&] { records.restore(file); },
                  [&] { records.restore_mail(file, [this](std::span<const word> words) { send_locked(words); }); });
  for (const handle ref : head.singletons) {
    const actor_type* const type = here.names.owner_of(ref.handler());
    file.expect(type != nullptr, "a singleton has no type");
    singletons_[here.names.index_of(type->type)] = ref;
  }
  inherited_ = head.counts;
  if (virtual_time_) virtual_time_->restore(head.clock);
}

}  // namespace detail
}  // namespace mailwarp
