// The values of a program's variables.
#pragma once

#include "runtime/Manifest.h"
#include "runtime/memory/Memory.h"
#include "runtime/support/Tensors.h"
#include "runtime/variables/AccessLock.h"

namespace ingot::runtime {

/// The members are in the manifest's order, and `lock` guards them.
struct Variables {
  /// Those that `gpuFlags` marks, if it is not null, get their storage from the GPU.
  Variables(const Manifest &manifest, Memory &memory, const uint8_t *gpuFlags)
      : specs(manifest.variables), buffers(memory, specs.size()), initialized(specs.size()),
        gpuFlags(gpuFlags) {
    // Generated code may load from a variable before it checks that the variable has a value.
    for (size_t index = 0; index < specs.size(); ++index)
      if (!isOnGpu(index))
        buffers.reserve(index, byteCount(index));
  }

  bool isOnGpu(size_t index) const { return gpuFlags && gpuFlags[index]; }
  int64_t byteCount(size_t index) const {
    return checkedByteCount(specs[index].shape, specs[index].type);
  }

  /// A view of a variable that is initialized.
  IngotTensor value(size_t index) const {
    const TensorSpec &spec = specs[index];
    return {buffers[index].data, spec.shape.data(), spec.rank(), spec.type};
  }

  const std::vector<TensorSpec> &specs;
  Buffers buffers;
  std::vector<uint8_t> initialized;
  AccessLock lock;

private:
  const uint8_t *gpuFlags;
};

} // namespace ingot::runtime
