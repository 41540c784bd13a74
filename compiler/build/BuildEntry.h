// Builds the functions that a library offers, in the form that dialects/ingot/Entry.h describes.
#pragma once

#include "compiler/build/Survey.h"

namespace ingot {

void buildEntry(BuildState &state, const EntrySteps &entry, const EntryFacts &facts);

/// The entry `init` of a program that has variables but no such entry.
void buildDefaultInit(BuildState &state, const KnownResults &knownResults);

} // namespace ingot
