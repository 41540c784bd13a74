// Estimates how well a warp's accesses suit a GPU's memories, from their addresses alone.
#pragma once

#include "test/cuda/ptx/Access.h"
#include "test/cuda/ptx/Module.h"

namespace ingot::ptx {

/// Adds an access to global or shared memory to the figures of its line.
void measureTraffic(const Access &access, Space space, Statistics &statistics);

} // namespace ingot::ptx
