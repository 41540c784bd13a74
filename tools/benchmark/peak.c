/* The processor's peak rate of multiply-adds: independent sums on its widest vectors. */
#include <stdint.h>

#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#elif defined(__AVX__)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif

typedef float Vector __attribute__((vector_size(VECTOR_BYTES)));
enum { Sums = 12, Lanes = VECTOR_BYTES / sizeof(float) };

/* Returns the number of floating-point operations that it made. */
int64_t multiplyAndAdd(int64_t rounds, float factor, volatile float *result) {
  Vector sums[Sums];
  for (int sum = 0; sum < Sums; ++sum)
    sums[sum] = (Vector){0} + (float)sum;
  for (int64_t round = 0; round < rounds; ++round)
#pragma clang loop unroll(full)
    for (int sum = 0; sum < Sums; ++sum)
      sums[sum] = sums[sum] * factor + 1.0F;
  for (int sum = 0; sum < Sums; ++sum)
    for (int lane = 0; lane < Lanes; ++lane)
      *result += sums[sum][lane];
  return rounds * Sums * Lanes * 2;
}
