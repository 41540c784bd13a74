// The values of a program's variables.
#pragma once

#include "runtime/Manifest.h"
#include "runtime/memory/Memory.h"
#include "runtime/support/Tensors.h"
#include "runtime/variables/AccessLock.h"

namespace ingot::runtime {

/// The members are in the manifest's order, and `lock` guards them.
struct Variables {
  Variables(const Manifest &manifest, Memory &memory)
      : specs(manifest.variables), buffers(memory, specs.size()), initialized(specs.size()) {
    // Generated code may load from a variable before it checks that the variable has a value.
    for (size_t index = 0; index < specs.size(); ++index)
      buffers.reserve(index, checkedByteCount(specs[index].shape, specs[index].type));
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
};

} // namespace ingot::runtime
