#include "outpost.hpp"

#include "../signature.hpp"
#include "../text.hpp"

namespace mailwarp::detail {
namespace {

/// Those that can travel.
auto shared_options(auto& all) {
  auto& tests = all.testing;
  return std::tie(all.workers, all.mail_bytes, all.heap_bytes, all.stuck_after, all.spare_sms, all.spare_bytes,
                  tests.seed, tests.page_words, tests.spare_pages, tests.reserve_bytes, tests.ring_words, tests.slice,
                  tests.idle_spell, tests.actors_for_racks, tests.drop_peer_copies);
}

}  // namespace

note announcement_of(const program_table& program, const options& settings) {
  note message({subject::announcement});
  message.put(signature_of(program)).put(program.features.clock);
  std::apply([&](const auto&... each) { (message.put(each), ...); }, shared_options(settings));
  return message;
}

std::shared_ptr<outpost> outpost::start(const std::shared_ptr<post_office>& office, note& announcement,
                                        const program_table* program) {
  auto [table, refusal] = match_program(announcement.take<signature>(), program, office->rank());
  table.features.clock = announcement.take<std::optional<clock_options>>();
  options settings;
  std::apply([&]<class... T>(T&... each) { ((each = announcement.take<T>()), ...); }, shared_options(settings));
  return make_unless_abandoned<outpost>(office, announcement.top().system, table, settings, refusal);
}

outpost::outpost(const std::shared_ptr<post_office>& office, u32 system, const program_table& program,
                 const options& settings, const std::string& refusal)
    : notes(office, system, errors), here(program, settings, errors, &notes, {}) {
  if (!refusal.empty()) errors.fail(error(errc::bad_argument, refusal));
  notes.open({[this](note& request, note& reply) {
                const heading top = request.top();
                top.service == static_cast<u8>(service::site)
                    ? procedures_of<site>::serve(here, request, reply)
                    : procedures_of<partition>::serve(*here.find(top.object), request, reply);
                if (here.has_shut_down()) notes.hang_up();
              },
              [this](note& message) { here.take_link_note(message); }});
}

void outpost::await_opening() {
  errors.sleep_until([&] { return notes.has_heard(0, subject::opened) || errors.has_failed(); });
  if (notes.has_heard(0, subject::opened)) return;
  leave();
  errors.throw_if_failed();
}

void outpost::leave() noexcept {
  notes.send(0, note({subject::left}));
  errors.sleep_until([&] { return notes.has_lost(0); });
  here.shut_down();
}

}  // namespace mailwarp::detail
