// Nodes of several types with several handlers. A token stays with one type, and meets its handlers in turn.
#include "bench/variants.hpp"
#include "tokens/game.hpp"

namespace samples::bench {

/// What handler `kind` of a `type` adds. The kinds are unlike code of about the same length.
MAILWARP_INLINE u32 stir(u32 type, u32 kind, u32 value) {
  const u32 salt = mix(type + 1) | 1;
  switch (kind) {
    case 0: return mix(value ^ salt);
    case 1: return value % (salt >> 12) + value / (type + 3);
    case 2: return (value < salt ? salt - value : value - salt) + (value << (type + 1) | value >> (31 - type));
    default: return static_cast<u32>(static_cast<float>(value >> 9) * static_cast<float>(type + 2)) ^ salt;
  }
}

template <u32 Kind>
struct visit : tokens::token {};

template <u32 Type, u32... Kinds>
struct cell {
  using accepts = mw::messages<visit<Kinds>...>;
  u64 sum = 0;

  template <u32 Kind>
  MAILWARP_FN void on(auto& cx, visit<Kind> m) {
    sum += stir(Type, Kind, m.random);
    if (m.hops_left() == 1) return;
    const auto cells = cx.group();
    cx.send(cells[m.next().target(cells.size())], visit<(Kind + 1) % sizeof...(Kinds)>{m.next()});
  }
};

template <u32 Types, u32 Kinds, class = std::make_integer_sequence<u32, Types>,
          class = std::make_integer_sequence<u32, Kinds>>
class cell_board;

template <u32 Types, u32 Kinds, u32... Type, u32... Kind>
class cell_board<Types, Kinds, std::integer_sequence<u32, Type...>, std::integer_sequence<u32, Kind...>> {
 public:
  template <class... Others>
  using system_with = mw::system<cell<Type, Kind...>..., Others...>;

  cell_board(mw::runtime& sys, const tokens::job& work)
      : groups_{{sys.spawn_group(work.actors / Types, cell<Type, Kind...>{})}...} {}

  MAILWARP_FN void place(auto& cx, tokens::token fresh) const {
    static_cast<void>(((kind_of(fresh) == Kind && (place_as(cx, visit<Kind>{fresh}), true)) || ...));
  }

  [[nodiscard]] u64 checksum(mw::runtime& sys) const {
    return ((tokens::checksum_of(sys.read(cells<Type>()), &cell<Type, Kind...>::sum) * tokens::weight(Type)) + ...);
  }

  [[nodiscard]] static u64 expected(const tokens::job& work, u64 seed) {
    return parallel_sum(work.tokens, [&](u64 number) {
      tokens::token t = work.first(static_cast<u32>(number), fold_seed(seed));
      const u32 type = type_of(t);
      const u32 first_kind = kind_of(t);
      u64 sum = 0;
      for (u32 hop = 0; hop < work.hops; ++hop, t = t.next())
        sum += stir(type, (first_kind + hop) % Kinds, t.random) * tokens::weight(t.target(work.actors / Types));
      return sum * tokens::weight(type);
    });
  }

 private:
  template <u32 T>
  struct part {
    mw::group<cell<T, Kind...>> cells;
  };
  struct parts : part<Type>... {};

  MAILWARP_FN static u32 type_of(tokens::token fresh) { return fresh.random % Types; }
  MAILWARP_FN static u32 kind_of(tokens::token fresh) { return fresh.random / Types % Kinds; }

  template <u32 T>
  [[nodiscard]] MAILWARP_FN const auto& cells() const {
    return static_cast<const part<T>&>(groups_).cells;
  }

  template <class Visit>
  MAILWARP_FN void place_as(auto& cx, Visit fresh) const {
    const u32 index = fresh.target(cells<0>().size());
    mw::address<Visit> to;
    static_cast<void>(((type_of(fresh) == Type && (to = cells<Type>()[index])) || ...));
    cx.send(to, fresh);
  }

  parts groups_;
};

template <u32 Types, u32 Kinds>
std::vector<report> run_cells(const tokens::job& work, const settings& common, u32 times) {
  using board = cell_board<Types, Kinds>;
  typename board::template system_with<tokens::sower<board>> sys(common.system);
  return tokens::play(sys, board(sys, work), work, common, times);
}

std::vector<report> run_mixed(const tokens::job& work, const settings& common, u32 times) {
  return run_cells<16, 4>(work, common, times);
}

std::vector<report> run_unmixed(const tokens::job& work, const settings& common, u32 times) {
  return run_cells<1, 1>(work, common, times);
}

}  // namespace samples::bench
