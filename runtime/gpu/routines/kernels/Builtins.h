// Names for what clang offers to code that it compiles to PTX.
#pragma once

#include <stdint.h>

#define INGOT_KERNEL extern "C" [[clang::nvptx_kernel]]
#define INGOT_GLOBAL [[clang::address_space(1)]]
#define INGOT_SHARED [[clang::loader_uninitialized]] static __attribute__((address_space(3)))

inline int32_t threadInBlock() { return __nvvm_read_ptx_sreg_tid_x(); }
inline int64_t blockInGrid() { return __nvvm_read_ptx_sreg_ctaid_x(); }
inline void waitForBlock() { __syncthreads(); }

template <typename Number>
Number least(Number left, Number right) {
  return left < right ? left : right;
}
