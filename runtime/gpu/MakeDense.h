// Copies a caller's strided tensor within the GPU.
#pragma once

#include "runtime/Api.h"
#include "runtime/gpu/Access.h"

namespace ingot::runtime::gpu {

/// As `copyDensely`, for a tensor on the GPU that has elements. It uses the workspace.
void makeDense(Call &call, const IngotSite &site, void *target, const DLTensor &tensor);

} // namespace ingot::runtime::gpu
