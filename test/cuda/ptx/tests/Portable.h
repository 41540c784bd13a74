// Functions that are compiled for both the host and the GPU, so that the two can be compared.
#pragma once

#include <math.h>
#include <stdint.h>

#ifdef __CUDACC__
#define PORTABLE __device__
#else
#define PORTABLE
#endif

namespace ingot::ptx {

constexpr int mathFunctionCount = 20;

template <class T>
PORTABLE void computeMath(T x, T y, T *results) {
  const T all[mathFunctionCount] = {
      exp(x),  expm1(x), log(x),  log1p(x),    sin(x),    cos(x),   tan(x),
      tanh(x), sinh(x),  asin(x), atan2(x, y), pow(x, y), erf(x),   erfc(x),
      sqrt(x), cbrt(x),  x / y,   fmod(x, y),  round(x),  asinh(x),
  };
  for (int i = 0; i < mathFunctionCount; ++i)
    results[i] = all[i];
}

template <class T>
PORTABLE uint64_t mixNarrow(T a, T b) {
  uint64_t mixed = a < b ? a / 7 : b % 10;
  if (b > 0)
    mixed = mixed * 31 + a / b + a % b;
  return mixed * 31 + static_cast<T>(a >> (b & 7)) + static_cast<T>(static_cast<uint64_t>(a) * b);
}

/// A mixture of integer operations of every width, with loops and branches that diverge.
PORTABLE inline uint64_t mixIntegers(uint64_t a, uint64_t b) {
  uint64_t parts[] = {mixNarrow<int8_t>(a, b),  mixNarrow<uint8_t>(a, b),
                      mixNarrow<int16_t>(a, b), mixNarrow<uint16_t>(a, b),
                      mixNarrow<int32_t>(a, b), mixNarrow<uint32_t>(a, b),
                      mixNarrow<int64_t>(a, b), mixNarrow<uint64_t>(a, b)};
  uint64_t mixed = static_cast<unsigned __int128>(a) * b >> 61;
  for (uint64_t rest = a; rest != 0; rest >>= 1 + b % 5) {
    mixed = (mixed << 13 | mixed >> 51) + parts[rest % 8];
    if (rest % 3 == 0)
      parts[mixed % 8] ^= static_cast<int32_t>(mixed >> 9 & 0x7FF00) - (rest >> 8 & 0xFF);
  }
  return mixed;
}

} // namespace ingot::ptx
