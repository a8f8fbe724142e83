// Names for addresses. List `registry<M>` in the system, and find it with `mw::the<registry<M>>(cx)` in
// a handler or `sys.the<registry<M>>()` on the host.
#pragma once

#include <mailwarp/actor.hpp>
#include <mailwarp/actor/hash_index.hpp>

namespace mailwarp {

/// Up to 47 bytes of text, and a number for names that come in families.
class name {
 public:
  static constexpr u32 longest = 47;

  MAILWARP_FN constexpr name(const char* text, u32 number = 0) : number_(number) {
    u32 length = 0;
    for (; length < longest && text[length] != 0; ++length) text_[length] = text[length];
    too_long_ = text[length] != 0;
  }

  [[nodiscard]] MAILWARP_FN bool is_too_long() const { return too_long_; }

  [[nodiscard]] MAILWARP_FN u64 hash() const {
    u64 hash = number_;
    for (u32 i = 0; i < longest && text_[i] != 0; ++i) hash = detail::scatter_bits(hash) + static_cast<u8>(text_[i]);
    return hash;
  }

  MAILWARP_FN friend bool operator==(const name& a, const name& b) {
    for (u32 i = 0; i < longest; ++i) {
      if (a.text_[i] != b.text_[i]) return false;
    }
    return a.number_ == b.number_ && a.too_long_ == b.too_long_;
  }

 private:
  u32 number_;
  char text_[longest] = {};
  bool too_long_ = false;
};

template <class M, u32 Capacity = 65'536>
class registry {
 public:
  /// Replies false if the name is taken. It fails if the name is too long or the registry is full.
  struct bind {
    using reply = bool;
    name key;
    address<M> to;
  };
  /// Replies with a null address if the name is not bound.
  struct find {
    using reply = address<M>;
    name key;
  };
  /// Replies false if the name was not bound.
  struct unbind {
    using reply = bool;
    name key;
  };

  using accepts = messages<bind, find, unbind>;

  MAILWARP_FN bool on(auto& cx, const bind& m) {
    if (names_.find(cx, m.key) != table::absent) return false;
    if (!m.key.is_too_long() && names_.put(cx, m)) return true;
    cx.fail(m.key.is_too_long() ? "a name can have at most 47 bytes"
                                : "the registry is full; give it a larger Capacity");
    return false;
  }

  MAILWARP_FN address<M> on(auto& cx, const find& m) const {
    const u32 place = names_.find(cx, m.key);
    return place == table::absent ? address<M>{} : names_.entries(cx)[place].to;
  }

  MAILWARP_FN bool on(auto& cx, const unbind& m) { return names_.erase(cx, m.key); }

 private:
  struct keys {
    MAILWARP_FN static const name& key(const bind& entry) { return entry.key; }
    MAILWARP_FN static u64 hash(const name& key) { return key.hash(); }
  };
  using table = detail::hash_index<bind, keys>;

  table names_;

 public:
  static constexpr feature uses = singleton;
  static constexpr std::size_t memory = table::memory_for(Capacity);
};

}  // namespace mailwarp
