// The runtime is built for the oldest processors of its kind. A hot loop is therefore inlined into
// two functions, of which one may use AVX2, and the choice is made when it runs.
#pragma once

#include "runtime/session/CpuCheck.h"

#include <type_traits>

namespace ingot::runtime {

#if defined(__x86_64__)

template <typename Body>
[[gnu::target("avx2,fma")]] auto runWithAvx2(const Body &body) {
  return body(std::true_type());
}

/// Calls `body(isWide)`. That, and all that leads from it to the loop, must be `always_inline`.
template <typename Body>
auto runWithWidestVectors(const Body &body) {
  static const bool hasAvx2 = cpuHas("avx2") && cpuHas("fma");
  return hasAvx2 ? runWithAvx2(body) : body(std::false_type());
}

#else

template <typename Body>
auto runWithWidestVectors(const Body &body) {
  return body(std::false_type());
}

#endif

} // namespace ingot::runtime
