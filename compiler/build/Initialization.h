// Computes initial values and datasets, which nothing but `initialize` does.
#pragma once

#include "compiler/build/Evaluator.h"

namespace ingot {

/// (Re)initializes variables and iterators in order of declaration. Another variable that an
/// initial value uses is initialized first, if it has no value yet.
void initialize(const Evaluator &evaluator, llvm::ArrayRef<Operand> targets);

/// Emits the start of `iterator`, for the case that it has not started.
void startIfItNeedsNoFeed(const Evaluator &evaluator, Iterator &iterator);

/// Sets a variable that has an initializer, as opposed to an initial value.
void runInitializer(Walk &walk, Variable &variable);

} // namespace ingot
