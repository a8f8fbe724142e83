// Writes a system's actors to a checkpoint, or fills an empty system from one, with the registry locked.
#pragma once

#include "../inventory.hpp"
#include "format.hpp"

namespace mailwarp::detail {

class archivist {
 public:
  explicit archivist(registry& actors) : actors_(actors) {}

  /// While all mail is parked, with the luggage of `all` bundles.
  void save(block_writer& file, std::span<const consignment> all) const;

  /// All but the mail.
  void restore(block_reader& file);
  /// After that: gives `send` the mail.
  void restore_mail(block_reader& file, const std::function<void(std::span<const word>)>& send) const;

 private:
  [[nodiscard]] scattered_bytes shared_data_in(u32 partition) const;
  [[nodiscard]] scattered_bytes records_of(std::span<const consignment> all) const;

  void restore_lots(const block_reader& file, saved_directory& saved);
  void restore_slabs(block_reader& file, std::span<const saved_bundle> bundles);
  /// Changes the places of bundles of one lot, or of all slabs, to places in this system.
  void find_places(const saved_directory& saved, std::span<saved_bundle> bundles);
  void check_slab(const block_reader& file, u32 first_id, std::span<const std::byte> image) const;

  registry& actors_;
  std::unordered_map<u32, place> places_of_companions_;  // By clan or slab.
};

}  // namespace mailwarp::detail
