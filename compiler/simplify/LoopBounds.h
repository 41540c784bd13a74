// What a counted loop tells about its round, so that `x[i]` for `i` in `range(n)` needs no check.
#pragma once

#include "dialects/ingot/IngotOps.h"

namespace ingot {

/// If `condition` orders two sizes, a polynomial that is not negative exactly when it holds.
std::optional<Dim> findMargin(mlir::Value condition);

/// How many rounds at most follow the present one, if the loop's conditions show it.
std::optional<Dim> findRoundsLeft(WhileOp loop);

} // namespace ingot
