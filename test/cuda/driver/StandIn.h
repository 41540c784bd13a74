// The two functions that the stand-in driver exports and a real one does not.
#pragma once

#include <cstdint>

extern "C" {

/// One of the counters of test/cuda/README.md, or 0 if nothing has been counted under that name.
uint64_t cudaStandInCounter(const char *name);

/// Forgets everything, so that the next cuInit reads the environment again.
void cudaStandInReset();
}
