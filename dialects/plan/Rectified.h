// Tells the zeros that a rectifier has made from others, since only their products may be skipped.
#pragma once

#include "dialects/plan/PlanOps.h"

namespace ingot::plan {

/// Whether all that is ever stored in `buffer` comes straight from a rectifier.
bool holdsOnlyRectified(mlir::Value buffer);

} // namespace ingot::plan
