// One message for many receivers.
//
// A group is cut into whole bundles and loose members. A message for a whole bundle is an ordinary one
// with the marked generation; the bundle's worker makes the copies.
#pragma once

#include <mailwarp/device/directory.hpp>
#include <mailwarp/device/envelope.hpp>

namespace mailwarp::detail {

/// Receivers at even steps, or in a list.
struct receivers {
  u64 list;      ///< The address of an array of handles, or 0.
  handle first;  ///< With a list, only its key counts, and is added to theirs.
  u32 count;
  u32 step;

  [[nodiscard]] MAILWARP_INLINE handle operator[](u32 k) const {
    if (list == 0) return {first.id + k * step, first.key};
    const handle listed = pointer_to<const handle>(list)[k];
    return {listed.id, listed.key + first.key};
  }

  [[nodiscard]] MAILWARP_INLINE receivers after(u32 done) const {
    return {list == 0 ? 0 : list + u64{done} * sizeof(handle), {first.id + done * step, first.key}, count - done, step};
  }
};

/// The members of a group that have yet to be sent to. They come in up to three parts.
struct group_parts {
  handle first;
  u32 count;

  MAILWARP_INLINE receivers take(u32 shift_of_bundle) {
    const u32 size = 1U << shift_of_bundle;
    const u32 loose = size == 1 || count < size ? count : (size - first.id % size) % size;
    const receivers part =
        loose != 0 ? receivers{0, first, loose, 1}
                   : receivers{0, handle::make(first.id, marked_generation, first.handler()), count / size, size};
    first.id += part.count * part.step;
    count -= part.count * part.step;
    return part;
  }
};

/// A message's first word, for another receiver. Mail for nobody goes to the host, and names its sender there.
MAILWARP_INLINE word readdressed(word first, handle to, handle sender) {
  first.tag = (first.tag >> status_shift << status_shift) | to.key;
  first.data[0] = to.id;
  first.data[1] = to.id == 0 ? sender.id : first.data[1];
  first.data[2] = to.id == 0 ? sender.key : first.data[2];
  return first;
}

/// The first word of a message for a whole bundle, for one of the parts into which that is split.
MAILWARP_INLINE word for_part(word first, u32 part) {
  first.data[0] += part << (bundle_shift(grain_of(target_of(first))) - split_shift);
  return first;
}

/// In a spill, this stands before a message that the team is to copy for each receiver.
struct multicast {
  receivers to;
  handle sender;
};

MAILWARP_INLINE handle multicast_mark() { return handle::make(0, marked_generation, 0); }
MAILWARP_INLINE bool starts_multicast(const word& w) { return is_marked(w) && target_of(w) == 0; }

}  // namespace mailwarp::detail
