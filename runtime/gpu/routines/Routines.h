// Routines that work on the GPU. Each means what the host's routine without `gpu_` in its name
// does, and leaves all its results in GPU buffers.
#pragma once

#include "runtime/Interface.h"

#include <type_traits>

extern "C" {

/// The keys are on the GPU, and the other inputs on the host.
std::remove_pointer_t<IngotRoutine> ingot_routine_gpu_sort;

/// For an iterator all of whose components are rows of the tensors that it was started on.
std::remove_pointer_t<IngotRoutine> ingot_routine_gpu_iterator_next;
}
