// Checks the caller's tensors, and brings them into the form that generated code expects.
#pragma once

#include "runtime/Api.h"
#include "runtime/Manifest.h"
#include "runtime/memory/Memory.h"

#include <span>

namespace ingot::runtime {

/// Throws InvalidArgument unless `tensor` is valid and fits `spec`. `role` is "feed" or "variable".
void checkTensor(const DLTensor &tensor, const TensorSpec &spec, std::string_view role);

/// Copies a checked tensor in row-major order.
void copyDensely(const DLTensor &tensor, void *destination);

class Feeds {
public:
  Feeds(const Manifest &manifest, Memory &memory);

  /// Checks the feeds of a call, and copies those that generated code cannot read where they are.
  /// The result lasts until the next call of this, and does not refer to the array `feeds`.
  const IngotTensor *bind(const EntrySpec &entry, std::span<const DLTensor> feeds);

private:
  std::vector<IngotTensor> tensors;
  Buffers copies;
};

} // namespace ingot::runtime
