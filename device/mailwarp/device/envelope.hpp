// The format of mail, which is the same in outboxes, inboxes and links.
//
//   first word:   tag = lap:1 words:5 status:2 generation:13 handler:11   data = target id, 8 bytes of body
//   later words:  tag = lap:1 0:5 ... words:5 position:5                  data = 12 bytes of body
//
// A plain message's body is its bytes. A request's body starts with its promise, a response's with its tag.
#pragma once

#include <cstring>
#include <mailwarp/actor/refs.hpp>
#include <mailwarp/device/platform.hpp>

namespace mailwarp::detail {

inline constexpr u32 status_shift = handle::handler_bits + handle::generation_bits;
inline constexpr u32 length_shift = status_shift + 2;
inline constexpr u32 length_values = 32;
inline constexpr u32 max_handlers = 1U << handle::handler_bits;

MAILWARP_INLINE constexpr u32 words_for(std::size_t body_bytes) { return static_cast<u32>((body_bytes + 15) / 12); }
/// In a simulation, these come before a message's own: see event.hpp.
inline constexpr u32 stamp_words = 2;
/// As do these, in luggage: see luggage.hpp.
inline constexpr u32 most_header_words = 3;
inline constexpr u32 max_message_words = most_header_words + words_for(max_message_bytes + 12);

/// The words in the message that starts here, or 0 in a later word.
MAILWARP_INLINE u32 length_of(const word& w) { return (w.tag >> length_shift) % length_values; }
MAILWARP_INLINE bool is_first(const word& w) { return length_of(w) != 0; }
MAILWARP_INLINE u32 target_of(const word& first) { return first.data[0]; }
MAILWARP_INLINE handle receiver_in(const word& first) { return {target_of(first), first.tag % (1U << status_shift)}; }
MAILWARP_INLINE outcome status_of(const word& first) { return static_cast<outcome>((first.tag >> status_shift) % 4); }

MAILWARP_INLINE u32 later_tag(u32 words, u32 position) { return words * length_values + position; }
/// How many words of its message come before this one.
MAILWARP_INLINE u32 position_of(const word& w) { return is_first(w) ? 0 : w.tag % length_values; }
MAILWARP_INLINE bool is_last(const word& w) {
  return is_first(w) ? length_of(w) == 1 : position_of(w) + 1 == w.tag / length_values % length_values;
}

/// No actor has this generation. It marks words that a worker cannot simply put in a batch.
inline constexpr u32 marked_generation = (1U << handle::generation_bits) - 1;
inline constexpr u32 mark = marked_generation << handle::handler_bits;
MAILWARP_INLINE bool is_marked(const word& w) { return (w.tag & mark) == mark; }

/// A marked word for no handler. With id 0, it starts a multicast or ends a page instead.
MAILWARP_INLINE bool is_luggage(const word& w) { return w.tag % (1U << status_shift) == mark; }

MAILWARP_INLINE half_word& first_half_of(word& w) { return reinterpret_cast<half_word*>(&w)[0]; }
/// The first 8 bytes of a body.
MAILWARP_INLINE half_word& body_in(word& first) { return reinterpret_cast<half_word*>(&first)[1]; }
MAILWARP_INLINE u64 body_of(const word& first) { return first.data[1] | u64{first.data[2]} << 32; }

/// The word that ends a page and names the next. No message has its length.
MAILWARP_INLINE word page_end(u64 next) {
  return {(length_values - 1) << length_shift | mark, {0, static_cast<u32>(next), static_cast<u32>(next >> 32)}};
}
MAILWARP_INLINE bool is_page_end(const word& w) { return length_of(w) == length_values - 1; }
MAILWARP_INLINE u64 page_after(const word& end) { return body_of(end); }

template <u32 Words>
struct envelope {
  word words[Words];
};

/// Of a message with no body at all.
struct bare_envelope : envelope<1> {};

#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"  // A message's padding is copied with it.
#endif

/// Packs and unpacks a body that is a `Prefix` and then a `Value`. Empty types take no room.
template <class Prefix, class Value>
struct body_format {
  static constexpr std::size_t prefix_bytes = std::is_empty_v<Prefix> ? 0 : sizeof(Prefix);
  static constexpr std::size_t value_bytes = std::is_empty_v<Value> ? 0 : sizeof(Value);
  static constexpr u32 words = words_for(prefix_bytes + value_bytes);
  using envelope_type = std::conditional_t<prefix_bytes + value_bytes == 0, bare_envelope, envelope<words>>;

  MAILWARP_INLINE static envelope_type pack(handle to, outcome status, const Prefix& prefix, const Value& value) {
    u32 data[words * 3] = {to.id};
    if constexpr (prefix_bytes != 0) memcpy(data + 1, &prefix, prefix_bytes);
    if constexpr (value_bytes != 0) memcpy(data + 1 + prefix_bytes / 4, &value, value_bytes);
    envelope_type packed;
    MAILWARP_UNROLL
    for (std::size_t i = 0; i < words; ++i) {
      packed.words[i] = {later_tag(words, static_cast<u32>(i)), {data[3 * i], data[3 * i + 1], data[3 * i + 2]}};
    }
    packed.words[0].tag = to.key | static_cast<u32>(status) << status_shift | words << length_shift;
    return packed;
  }

  MAILWARP_INLINE static Prefix prefix(const word* from) { return field<Prefix, 0, prefix_bytes>(from); }
  MAILWARP_INLINE static Value value(const word* from) { return field<Value, prefix_bytes, value_bytes>(from); }

 private:
  template <class T, std::size_t Offset, std::size_t Bytes>
  MAILWARP_INLINE static T field([[maybe_unused]] const word* from) {
    union storage {  // Messages need no default constructor.
      T object;
      MAILWARP_INLINE storage() {}  // NOLINT(modernize-use-equals-default)
    } result;
    if constexpr (Bytes != 0) {
      u32 data[words * 3];
      MAILWARP_UNROLL
      for (u32 i = 0; i < words * 3; ++i) data[i] = from[i / 3].data[i % 3];
      memcpy(static_cast<void*>(&result.object), data + 1 + Offset / 4, Bytes);
    }
    return result.object;
  }
};

#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic pop
#endif

template <class M>
struct codec : body_format<nothing, M> {
  MAILWARP_INLINE static auto encode(handle to, const M& message) {
    return codec::pack(to, outcome::replied, {}, message);
  }
  MAILWARP_INLINE static M decode(const word* from) { return codec::value(from); }
};

template <request Request>
struct codec<Request> : body_format<promise<Request>, Request> {
  MAILWARP_INLINE static auto encode(handle to, const Request& message, promise<Request> asker) {
    return codec::pack(to, outcome::replied, asker, message);
  }
  MAILWARP_INLINE static Request decode(const word* from) { return codec::value(from); }
};

template <class Request>
struct codec<response<Request>> : body_format<u32, reply_value<Request>> {
  MAILWARP_INLINE static auto encode(handle to, const response<Request>& message) {
    return codec::pack(to, message.status, message.tag, message.value);
  }
  MAILWARP_INLINE static response<Request> decode(const word* from) {
    return {codec::value(from), codec::prefix(from), status_of(*from)};
  }
};

}  // namespace mailwarp::detail
