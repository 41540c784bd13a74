// One launch of a tiled product.
#pragma once

#include "compiler/codegen/cuda/Kernels.h"
#include "compiler/codegen/cuda/contraction/Tiling.h"

namespace ingot::gemm {

Dim countBlocks(GpuBuilder &b, const Problem &problem, const Tile &tile);

void emitTiledLaunch(const GpuKernelContext &context, const Problem &problem, const Tiling &tiling);

} // namespace ingot::gemm
