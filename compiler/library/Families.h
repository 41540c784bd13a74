// The families of ops. Each is one file, with one function that adds its ops to the table.
#pragma once

#include "compiler/library/OpTable.h"

namespace ingot {

void addDatasetOps(OpTable &table);
void addGradientOps(OpTable &table);
void addSourceOps(OpTable &table);
void addVariableOps(OpTable &table);
void addVariableUpdateOps(OpTable &table);

} // namespace ingot
