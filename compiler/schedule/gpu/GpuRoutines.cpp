#include "compiler/schedule/gpu/GpuRoutines.h"

using namespace mlir;

namespace ingot {

std::optional<GpuRoutine> findGpuRoutine(ExternOp) { return std::nullopt; }

} // namespace ingot
