// Refuses a CPU on which the generated code would die of an illegal instruction.
#pragma once

#include "runtime/Manifest.h"

namespace ingot::runtime {

/// By LLVM's name for the feature. It is slow in a virtual machine.
bool cpuHas(std::string_view name);

/// Throws FailedPrecondition if the CPU lacks one of the manifest's features. Features that a
/// compiler never uses unasked are not tested.
void checkCpu(const Manifest &manifest);

} // namespace ingot::runtime
