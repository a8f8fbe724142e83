// What a checkpoint of format version 1 holds. Its blocks are, in order:
//
// 1. a `saved_head`;
// 2. a `saved_directory`;
// 3. the shared data, end to end, in any number of blocks;
// 4. likewise the records of the actors that the host has spawned, by id;
// 5. each slab, as a block, with the offset of its slots in place of their address;
// 6. mail, and the luggage of all actors (luggage.hpp): whole messages in each block, and each actor's in order.
//
// So the layouts of words, records and slabs are part of the format, as are the structs here, which have no padding.
#pragma once

#include "../packed_values.hpp"
#include "../registry.hpp"
#include "../signature.hpp"
#include "file.hpp"

namespace mailwarp::detail {

struct saved_clock {
  ticks lookahead = 0;  ///< 0 outside a simulation.
  u64 seed = 0;
  ticks now = 0;
  ticks next = end_of_time;
  u64 sent = 0;
};

struct saved_counts {
  u64 messages = 0;
  u64 open_requests = 0;
  u64 dead_letters = 0;
  u64 combined = 0;
  u64 spawned = 0;
  u64 stopped = 0;
  u64 windows = 0;
};

struct saved_port {
  handle name;
  u32 keeps_stamps = 0;
  std::vector<std::vector<word>> chunks;

  friend auto fields_of(saved_port& self) { return std::tie(self.name, self.keeps_stamps, self.chunks); }
};

struct saved_mailroom {
  u32 next_tag = 0;
  u32 port_ids_used = 0;
  std::vector<saved_port> ports;
  std::vector<handle> free_ports;
  std::vector<word> held_events;

  friend auto fields_of(saved_mailroom& self) {
    return std::tie(self.next_tag, self.port_ids_used, self.ports, self.free_ports, self.held_events);
  }
};

struct saved_head {
  signature types;
  saved_clock clock;
  saved_counts counts;
  std::vector<handle> singletons;
  saved_mailroom host_mail;
  std::vector<std::string> extras;

  friend auto fields_of(saved_head& self) {
    return std::tie(self.types, self.clock, self.counts, self.singletons, self.host_mail, self.extras);
  }
};

struct saved_bundle {
  u32 id;
  u32 clan;      ///< Or 0.
  u32 slab_ids;  ///< Of a bundle of handlers' spawns: the one that its slab has now. Otherwise 0.
  u16 worker;
  u8 partition;
  tether limit;
};

struct saved_directory {
  std::vector<u32> workers;  ///< By partition.
  u32 split_grains = 0;
  u64 last_identity = 0;
  handle dead_letter_observer;
  std::vector<u64> shared_bytes;
  std::vector<lot> lots;
  std::vector<saved_bundle> bundles;  ///< By id, and without the nurseries.

  friend auto fields_of(saved_directory& self) {
    return std::tie(self.workers, self.split_grains, self.last_identity, self.dead_letter_observer, self.shared_bytes,
                    self.lots, self.bundles);
  }
};

/// Whether `words` are whole messages, or in a simulation events and luggage.
[[nodiscard]] bool is_well_formed(std::span<const word> words, bool has_clock);

template <class Part>
void put_part(block_writer& file, const Part& part) {
  packed_values values;
  values.put(part);
  file.put(std::move(values).sealed());
}

template <class Part>
[[nodiscard]] Part take_part(block_reader& file) {
  std::vector<std::byte> block;
  file.take(block);
  try {
    return packed_values(std::move(block)).take<Part>();
  } catch (const std::out_of_range& failure) {
    file.expect(false, failure.what());
    throw;
  }
}

struct opened_checkpoint {
  explicit opened_checkpoint(const std::string& path) : rest(path), head(take_part<saved_head>(rest)) {}

  block_reader rest;
  saved_head head;
};

}  // namespace mailwarp::detail
