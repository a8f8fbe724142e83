// The engine's start and end, and its actors.
#include "engine.hpp"

#include "ranks/outpost.hpp"
#include "text.hpp"

namespace mailwarp::detail {
namespace {

using namespace std::chrono_literals;

std::unique_ptr<exchange> announce(const std::shared_ptr<post_office>& office, const program_table& program,
                                   const options& settings, alarm& errors) {
  if (!office) return nullptr;
  return std::make_unique<exchange>(office, office->announce(announcement_of(program, settings)), errors);
}

partition_refs refer_to_partitions(const layout& plan, site& here, exchange* notes, const alarm& errors) {
  partition_refs all;
  for (u32 index = 0; index < plan.partitions(); ++index)
    all.emplace_back(index, here.find(index), notes, plan.ranks[index], errors);
  return all;
}

}  // namespace

engine::engine(const program_table& program, const options& settings, const std::shared_ptr<post_office>& office)
    : notes(announce(office, program, settings, errors)),
      here(program, settings, errors, notes.get(),
           {[this](chunk& batch) { mail.deliver(batch); }, [this] { return share_of_ports(); }}),
      bench(program.features.is_stepped ? std::make_unique<test_bench>(*this, settings.testing.seed) : nullptr),
      mail(here.names, errors, settings.log, program.features.clock.has_value(),
           bench ? word_sink([this](std::span<const word> words) { bench->hold(words, false); }) : word_sink()),
      all_sites(here, notes.get()),
      founded(found(program, settings)),
      partitions(refer_to_partitions(plan(), here, notes.get(), errors)),
      actors(plan(), partitions, here.names),
      moves_(actors, errors, [this] { settle(); }),
      virtual_time_(program.features.clock ? std::make_unique<timeline>(*this, *program.features.clock) : nullptr) {
  if (!settings.rebalance || plan().all_workers() == 1) return;
  balancer_.emplace(actors, errors, or_usual(settings.testing.balance_interval, 100ms), [this](itinerary planned) {
    virtual_time_ ? virtual_time_->propose(std::move(planned)) : rebalance(std::move(planned));
  });
}

foundation engine::found(const program_table& program, const options& settings) {
  if (notes) {
    notes->open({[this](note& request, note& reply) { serve(request, reply); },
                 [this](note& message) { here.take_link_note(message); }});
  }
  try {
    check_options(settings);
    if (program.features.clock && program.features.clock->lookahead == 0)
      reject("the lookahead must be at least 1 tick");
    return found_system(all_sites, here, program.features, settings);
  } catch (const std::exception& failure) {
    const auto* const own = dynamic_cast<const error*>(&failure);
    errors.fail(own != nullptr ? *own : error(errc::partition_fault, failure.what()));
    end_sites(2s);  // A rank that has not started will find all this waiting.
    throw errors.failure();
  }
}

void engine::serve(note& request, note& reply) {
  port_queue::read_for_other_ranks();
  if (request.top().service == static_cast<u8>(service::engine))
    return procedures_of<engine>::serve(*this, request, reply);
  procedures_of<guest_mail>::serve(guests, request, reply);
}

void engine::open() {
  is_open_ = true;
  for (u32 rank = 1; rank < all_sites.size(); ++rank) notes->send(rank, note({subject::opened}));
}

void engine::shut_down(bool is_abrupt) noexcept {
  const host_range range("shut down");
  for (u32 rank = 1; rank < all_sites.size() && is_open_ && !is_abrupt; ++rank)
    errors.sleep_until([&] { return notes->has_heard(rank, subject::left) || errors.has_failed(); });
  errors.fail(error(errc::destroyed, "the system has been destroyed"));
  end_sites(10s);
  balancer_.reset();
}

void engine::end_sites(duration timeout) noexcept {
  std::vector<std::function<void()>> endings;
  const auto attempt = [](const auto& action) {
    try {
      action();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a rank that is lost has ended too
    }
  };
  for (u32 rank = 1; rank < all_sites.size(); ++rank) {
    attempt([&] {
      auto pending =
          std::make_shared<decltype(notes->start<&site::shut_down>(0, 0))>(notes->start<&site::shut_down>(rank, 0));
      endings.emplace_back([pending, timeout] { (*pending)(timeout); });
    });
  }
  here.shut_down();
  std::ranges::for_each(endings, attempt);
  if (notes) notes->close();
}

void engine::check_spawn(u32 type, std::size_t count, std::size_t memory) const {
  errors.throw_if_failed();
  actors.check_size(here.names.type(type), count, memory);
}

handle engine::spawn(u32 type, std::optional<std::size_t> count, std::span<const std::byte> states, std::size_t step,
                     const spawn_order& how) {
  errors.throw_if_failed();
  return actors.spawn(here.names.type(type), count, states.data(), step, how);
}

handle engine::singleton(u32 type) const {
  const auto found = singletons_.find(type);
  if (found == singletons_.end()) reject("{} is not a singleton", name_of(here.names.type(type).type));
  return found->second;
}

void engine::between_windows(const std::function<void()>& change) {
  errors.throw_if_failed();
  virtual_time_ ? virtual_time_->between_steps(change) : change();
}

void engine::move(record_range members, const chosen_places& chosen) {
  between_windows([&] { moves_.move(members, chosen); });
}

void engine::drain(u32 partition) {
  between_windows([&] { moves_.drain(partition); });
}

void engine::raise_limits(const limits& wanted) {
  for (const partition_ref& each : partitions) each.call<&partition::raise_limits>(wanted);
}

void engine::rebalance(itinerary planned) {
  try {
    moves_.rebalance(std::move(planned));
  } catch (const error& failure) {
    if (failure.code() != errc::out_of_memory && (failure.code() != errc::limit || errors.has_failed())) throw;
  }
}

system_facts engine::facts() const {
  std::string text = fmt::format("{} back end:", mailwarp::name_of(founded.kind));
  std::map<std::pair<std::string, u32>, u32> alike;
  for (u32 index = 0; index < plan().partitions(); ++index) ++alike[{plan().devices[index], plan().workers[index]}];
  const auto counted = [](u32 count, const char* noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
  };
  for (const auto& [share, count] : alike) {
    text += fmt::format("{} {} of {} on {}", text.ends_with(':') ? "" : ",", counted(count, "partition"),
                        counted(share.second, "worker"), share.first);
  }
  if (notes) text += fmt::format(", over {} ranks", notes->size());
  return {founded.kind, plan().partitions(),
          founded.why_not_cuda.empty() ? text : fmt::format("{} ({})", text, founded.why_not_cuda)};
}

}  // namespace mailwarp::detail
