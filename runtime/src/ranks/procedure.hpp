// Calls of member functions on other ranks. A class lists those that it offers in its `procedures_of`.
//
// Arguments and results travel in notes. The exception is a `std::span<std::byte>`, which the callee fills.
#pragma once

#include <algorithm>
#include <array>

#include "note.hpp"

namespace mailwarp::detail {

/// The classes that take calls.
enum class service : u8 { site, partition, engine, guest_mail };

template <class Class>
struct procedures_of;

/// The caller's side of one parameter, and the callee's.
template <class T>
struct parameter {
  T value;

  explicit parameter(note& request) : value(request.take<T>()) {}
  static void send(note& request, const T& given) { request.put(given); }
  static void send_back(note& /*reply*/) {}
  static void receive_back(note& /*reply*/, const T& /*given*/) {}
};

template <>
struct parameter<std::span<std::byte>> {
  std::vector<std::byte> value;

  explicit parameter(note& request) : value(request.take<std::size_t>()) {}
  static void send(note& request, std::span<std::byte> given) { request.put(given.size()); }
  void send_back(note& reply) const { reply.put(value); }
  static void receive_back(note& reply, std::span<std::byte> given) {
    std::ranges::copy(reply.take<std::span<const std::byte>>(), given.begin());
  }
};

template <auto Function, class Class, class Result, class... Parameters>
struct procedure_with {
  using owner = Class;
  using result = Result;

  static void pack(note& request, const Parameters&... given) { (parameter<Parameters>::send(request, given), ...); }

  static void serve(Class& object, [[maybe_unused]] note& request, note& reply) {
    std::tuple<parameter<Parameters>...> taken{parameter<Parameters>(request)...};
    std::apply(
        [&](auto&... each) {
          if constexpr (std::is_void_v<Result>) {
            (object.*Function)(each.value...);
            (each.send_back(reply), ...);
          } else {
            const Result answer = (object.*Function)(each.value...);
            (each.send_back(reply), ...);
            reply.put(answer);
          }
        },
        taken);
  }

  static Result unpack([[maybe_unused]] note& reply, const Parameters&... given) {
    (parameter<Parameters>::receive_back(reply, given), ...);
    if constexpr (!std::is_void_v<Result>) return reply.take<Result>();
  }
};

template <auto Function, class Class, class Result, class... Parameters>
auto describe_procedure(Result (Class::*)(Parameters...))
    -> procedure_with<Function, Class, Result, std::decay_t<Parameters>...>;
template <auto Function, class Class, class Result, class... Parameters>
auto describe_procedure(Result (Class::*)(Parameters...) const)
    -> procedure_with<Function, Class, Result, std::decay_t<Parameters>...>;

template <auto Function>
using procedure = decltype(describe_procedure<Function>(Function));

template <service Service, auto... Functions>
struct procedure_list {
  template <auto Function>
  static heading request_for(u32 object) {
    constexpr std::array matches{std::is_same_v<procedure<Function>, procedure<Functions>>...};
    constexpr auto index = std::ranges::find(matches, true) - matches.begin();
    static_assert(index < sizeof...(Functions), "the class does not offer this function to other ranks");
    return {subject::request, static_cast<u8>(Service), static_cast<u16>(index), object};
  }

  template <class Class>
  static void serve(Class& object, note& request, note& reply) {
    constexpr std::array servers{&procedure<Functions>::serve...};
    servers.at(request.top().procedure)(object, request, reply);
  }
};

}  // namespace mailwarp::detail
