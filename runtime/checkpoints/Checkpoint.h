// Saves and restores what sessions share. A checkpoint is a safetensors file with each initialized
// variable under its name, and each resource's position as a uint64 vector under "NAME:position".
#pragma once

#include "runtime/session/SharedState.h"

namespace ingot::runtime {

void saveCheckpoint(SharedState &state, const std::string &path, const Interruption &interruption);

/// Changes everything that the file holds, or throws and changes nothing.
void restoreCheckpoint(SharedState &state, const std::string &path,
                       const Interruption &interruption);

} // namespace ingot::runtime
