// Finds the steps that must run for some results.
#pragma once

#include "compiler/build/Steps.h"

namespace ingot {

struct NeedRules {
  /// Whether that output is fed, and so needs nothing.
  llvm::function_ref<bool(const Output &)> isFed;
  /// Whether that step's results can be had without running it. It is listed, but not its inputs.
  llvm::function_ref<bool(const Step &)> isKnown;
  /// Whether a call runs all its statements, or only its effects and what its results are made of.
  bool runsWholeCalls;
};

/// In order. The inputs of a variable or an iterator are left to `initialize`.
std::vector<const Step *> findNeededSteps(llvm::ArrayRef<Input> roots, const NeedRules &rules);

/// Sets the running steps of the regions, and the captures of the construct's step. The constructs
/// within must have theirs.
void findNeedsOfRegions(Construct &construct);

} // namespace ingot
