// Saves and restores what sessions share. A checkpoint is a safetensors file with each initialized
// variable under its name, and each resource's position as a uint64 vector under "NAME:position".
#pragma once

#include "runtime/session/Call.h"

namespace ingot::runtime {

void saveCheckpoint(Call &call, const std::string &path);

/// Changes everything that the file holds, or throws and changes nothing.
void restoreCheckpoint(Call &call, const std::string &path);

} // namespace ingot::runtime
