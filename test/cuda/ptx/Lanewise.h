// Makes a handler out of a function on scalars. The function's signature gives the operands' types,
// and the loop over the 32 lanes is one that the host's compiler vectorizes.
#pragma once

#include "test/cuda/ptx/Warp.h"

#include <type_traits>
#include <utility>

namespace ingot::ptx {

/// The word of the register file that holds a T.
template <class T>
using WordOf = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;

template <class T>
T fromWord(WordOf<T> word) {
  if constexpr (std::is_floating_point_v<T>)
    return std::bit_cast<T>(word);
  else
    return static_cast<T>(word);
}

template <class T>
WordOf<T> toWord(T value) {
  if constexpr (std::is_floating_point_v<T>)
    return std::bit_cast<WordOf<T>>(value);
  else
    return static_cast<WordOf<T>>(value);
}

/// The lanes of a source. A `bool` is a predicate.
template <class T>
class Lanes {
public:
  Lanes(Warp &warp, Location location) : words(warp.lanesAt<WordOf<T>>(location)) {}
  T operator[](unsigned lane) const { return fromWord<T>(words[lane]); }

private:
  const WordOf<T> *words;
};

template <>
class Lanes<bool> {
public:
  Lanes(Warp &warp, Location location) : bits(warp.predicate(location)) {}
  bool operator[](unsigned lane) const { return hasLane(bits, lane); }

private:
  Mask bits;
};

/// Marks a function that does not vectorize, and so is run only in the active lanes.
template <class Function>
struct Costly : Function {
  static constexpr bool isCostly = true;
};

namespace detail {

template <class Result, bool IsCostly, class Compute>
[[gnu::always_inline]] inline void setLanes(Warp &warp, Location target, Mask lanes,
                                            Compute compute) {
  if constexpr (std::is_same_v<Result, bool>) {
    Mask bits = 0;
#pragma clang loop unroll(disable)
    for (unsigned lane = 0; lane < warpSize; ++lane)
      bits |= Mask{compute(lane)} << lane;
    warp.setPredicate(target, bits, lanes);
  } else if constexpr (IsCostly) {
    auto *words = warp.lanesAt<WordOf<Result>>(target);
    for (; lanes != 0; lanes &= lanes - 1)
      words[firstLane(lanes)] = toWord(compute(firstLane(lanes)));
  } else if (lanes == allLanes) {
    // The result may be one of the sources, but never overlaps another lane of one.
    auto *words = warp.lanesAt<WordOf<Result>>(target);
#pragma clang loop vectorize(assume_safety)
    for (unsigned lane = 0; lane < warpSize; ++lane)
      words[lane] = toWord(compute(lane));
  } else {
    alignas(64) PerLane<WordOf<Result>> words;
#pragma clang loop unroll(disable)
    for (unsigned lane = 0; lane < warpSize; ++lane)
      words[lane] = toWord(compute(lane));
    warp.set(target, words, lanes);
  }
}

template <class Function, class Owner, class Result, class... Sources>
[[gnu::always_inline]] inline void apply(Result (Owner::*call)(Sources...) const, Warp &warp,
                                         const Instruction &instruction, Mask lanes) {
  auto run = [&](Lanes<Sources>... sources) {
    constexpr bool isCostly = requires { Function::isCostly; };
    setLanes<Result, isCostly>(warp, instruction.operands[0], lanes,
                               [=](unsigned lane) { return (Owner{}.*call)(sources[lane]...); });
  };
  [&]<size_t... Indices>(std::index_sequence<Indices...>) {
    run(Lanes<Sources>(warp, instruction.operands[1 + Indices])...);
  }(std::index_sequence_for<Sources...>());
}

} // namespace detail

/// `Function` is a lambda, and `Types` are its template arguments if it has any.
template <const auto &Function, class... Types>
[[gnu::flatten]] void lanewise(Warp &warp, const Instruction &instruction, Mask lanes) {
  using Lambda = std::remove_cvref_t<decltype(Function)>;
  if constexpr (sizeof...(Types) == 0)
    detail::apply<Lambda>(&Lambda::operator(), warp, instruction, lanes);
  else
    detail::apply<Lambda>(&Lambda::template operator()<Types...>, warp, instruction, lanes);
}

// Each of the following instantiates `Function` for the C++ type that matches `type`. It returns
// null if `type` is not of its sort.

/// Integers of 16, 32 and 64 bits, for a function to which their sign makes no difference.
template <const auto &Function>
Handler forBits(Type type) {
  if (!type.isInteger() || type.bytes == 1)
    return nullptr;
  if (type.bytes == 2)
    return lanewise<Function, uint16_t>;
  return type.bytes == 4 ? lanewise<Function, uint32_t> : lanewise<Function, uint64_t>;
}

template <const auto &Function>
Handler forSigned(Type type) {
  if (type.kind != Type::Signed || type.isPair || type.bytes == 1)
    return nullptr;
  if (type.bytes == 2)
    return lanewise<Function, int16_t>;
  return type.bytes == 4 ? lanewise<Function, int32_t> : lanewise<Function, int64_t>;
}

template <const auto &Function>
Handler forInteger(Type type) {
  return type.kind == Type::Signed ? forSigned<Function>(type) : forBits<Function>(type);
}

template <const auto &Function>
Handler forFloat(Type type) {
  if (type == f32)
    return lanewise<Function, float>;
  return type == f64 ? lanewise<Function, double> : nullptr;
}

} // namespace ingot::ptx
