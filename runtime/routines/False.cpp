#include "runtime/routines/Routines.h"
#include "runtime/session/Call.h"

using namespace ingot::runtime;

IngotStatus ingot_routine_false(IngotCall *handle, int32_t, const IngotTensor *, int32_t,
                                const IngotResult *results, int32_t) {
  return runRoutine(handle,
                    [&](Call &call) { *static_cast<bool *>(call.reserve(results[0])) = false; });
}
