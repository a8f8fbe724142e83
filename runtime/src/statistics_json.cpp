#include <mailwarp/runtime/statistics.hpp>
#include <nlohmann/json.hpp>

#include "text.hpp"

namespace mailwarp {
namespace {

using json = nlohmann::ordered_json;

std::string text_of(const json& value) { return value.dump(-1, ' ', false, json::error_handler_t::replace); }

template <class T, class Convert>
json array_of(const std::vector<T>& items, Convert convert) {
  json all = json::array();
  for (const T& each : items) all.push_back(convert(each));
  return all;
}

json json_of(const partition_statistics& part) {
  const auto of_worker = [](const worker_statistics& each) -> json {
    return {{"messages", each.messages},
            {"rounds", each.rounds},
            {"busy_seconds", each.busy_seconds},
            {"backlog_bytes", each.backlog_bytes},
            {"lane_use", each.lane_use}};
  };
  return {{"device", part.device},           {"rank", part.rank},
          {"workers", part.workers},         {"actors", part.actors},
          {"messages", part.messages},       {"launches", part.launches},
          {"actor_bytes", part.actor_bytes}, {"pool_bytes", part.pool_bytes},
          {"heap_bytes", part.heap_bytes},   {"by_worker", array_of(part.by_worker, of_worker)}};
}

json json_of(const route_statistics& route) {
  const auto of_link = [](const link_statistics& each) -> json {
    return {{"bytes", each.bytes}, {"backlog_bytes", each.backlog_bytes}};
  };
  return {{"from", route.from},     {"to", route.to},       {"way", name_of(route.way)},
          {"reason", route.reason}, {"bytes", route.bytes}, {"links", array_of(route.links, of_link)}};
}

json json_of(const type_statistics& type) {
  const auto of_handler = [](const handler_statistics& each) -> json {
    return {{"message", each.message}, {"messages", each.messages}, {"seconds", each.seconds}};
  };
  return {{"name", type.name},
          {"messages", type.messages},
          {"seconds", type.seconds},
          {"handlers", array_of(type.handlers, of_handler)}};
}

json json_of(const actor_statistics& actor) { return {{"name", actor.name}, {"messages", actor.messages}}; }

}  // namespace

std::string to_json(const statistics& all) {
  const auto convert = [](const auto& each) { return json_of(each); };
  return text_of({{"actors", all.actors},
                  {"messages", all.messages},
                  {"unanswered", all.unanswered},
                  {"dead_letters", all.dead_letters},
                  {"combined", all.combined},
                  {"spawned", all.spawned},
                  {"stopped", all.stopped},
                  {"faults", all.faults},
                  {"windows", all.windows},
                  {"moves", all.moves},
                  {"rebalances", all.rebalances},
                  {"port_bytes", all.port_bytes},
                  {"partitions", array_of(all.partitions, convert)},
                  {"routes", array_of(all.routes, convert)},
                  {"types", array_of(all.types, convert)},
                  {"hottest", array_of(all.hottest, convert)}});
}

std::string detail::json_string(const std::string& text) { return text_of(text); }

}  // namespace mailwarp
