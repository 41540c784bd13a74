// What follows from the number of a round: that `x[i]` for `i` in `range(n)` needs no check, and
// how long a tape is.
#pragma once

#include "dialects/ingot/IngotOps.h"

namespace ingot {

/// If `condition` orders two sizes, a polynomial that is not negative exactly when it holds.
std::optional<Dim> findMargin(mlir::Value condition);

/// How many rounds at most follow the present one, in each form that the loop's conditions show.
Shape findRoundsLeft(WhileOp loop);

/// If that carried value is a list that starts empty and gets one element a round, the element.
mlir::Value findTapedValue(WhileOp loop, size_t carried);

} // namespace ingot
