// A correct program, until one of the MISTAKE_ macros is defined.
#include <mailwarp/mailwarp.hpp>
#include <string>

namespace mw = mailwarp;

struct poke {
#ifdef MISTAKE_too_large
  char bytes[257];
#endif
#ifdef MISTAKE_not_trivially_copyable
  std::string text;
#endif
};
struct wider {
  MAILWARP_FN wider(poke /*narrow*/) {}
};
struct peek {
  using reply = long;
};

struct subject {
  static constexpr int lanes = 32;
  using accepts = mw::messages<poke, peek>;
  long hits = 0;

#if defined(MISTAKE_converting_handler)
  MAILWARP_FN void on(auto&, wider) {}
#elif defined(MISTAKE_handler_not_marked)
  void on(auto&, poke) { ++hits; }
#elif !defined(MISTAKE_missing_handler)
  MAILWARP_FN void on([[maybe_unused]] auto& cx, poke) {
    ++hits;
#ifdef MISTAKE_handler_sends_unaccepted
    cx.send(cx.self(), 5);
#endif
#ifdef MISTAKE_asker_accepts_no_response
    cx.ask(cx.self(), peek{});
#endif
#ifdef MISTAKE_step_captures_reference
    int seen = 0;
    mw::generate(cx, mw::memory<int>(cx), [&](auto) { return ++seen; });
#endif
#ifdef MISTAKE_step_captures_this
    mw::generate(cx, mw::memory<long>(cx), [this](auto) { return ++hits; });
#endif
#ifdef MISTAKE_stop_without_feature
    cx.stop();
#endif
#ifdef MISTAKE_timer_without_feature
    cx.send_after(mw::seconds(1), cx.self(), poke{});
#endif
#ifdef MISTAKE_now_outside_simulation
    hits += cx.now();
#endif
#ifdef MISTAKE_host_only_call
    hits += std::rand();
#endif
  }
#endif

#ifdef MISTAKE_wrong_reply_type
  MAILWARP_FN int on(auto&, peek) const { return 0; }
#else
  MAILWARP_FN long on(auto&, peek) const { return hits; }
#endif
};

#ifdef MISTAKE_functor_not_marked
#include <mailwarp/functor.hpp>
struct twice {
  using argument = int;
  using result = int;
  int operator()(int x) const { return 2 * x; }
};
template class mw::system<mw::functor<twice>>;
#endif

#ifdef WITH_SIMULATION
template class mw::simulation<subject>;
#endif

int main() {
  mw::system<subject> sys;
  const auto one = sys.spawn(subject{});
  sys.send(one, poke{});
#ifdef MISTAKE_host_sends_unaccepted
  sys.send(one, 5);
#endif
#ifdef MISTAKE_send_of_request
  sys.send(one, peek{});
#endif
  return sys.ask(one, peek{}).get() == 1 ? 0 : 1;
}
