// What `--target cuda` compiles for.
#pragma once

#include <cstdint>

namespace ingot {

struct GpuTarget {
  /// The least compute capability that is to run the code, such as 80 for sm_80.
  int64_t architecture = 80;
  /// Whether `f32` contractions may round their factors to TensorFloat-32.
  bool allowsTf32 = false;
};

} // namespace ingot
