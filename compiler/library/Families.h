// The families of ops. Each is one file, with one function that adds its ops to the table.
#pragma once

#include "compiler/library/OpTable.h"

namespace ingot {

void addActivationOps(OpTable &table);
void addArithmeticOps(OpTable &table);
void addConvolutionOps(OpTable &table);
void addDatasetOps(OpTable &table);
void addFillOps(OpTable &table);
void addGatherOps(OpTable &table);
void addGradientOps(OpTable &table);
void addJoinOps(OpTable &table);
void addLayers(OpTable &table);
void addListOps(OpTable &table);
void addLinearAlgebraOps(OpTable &table);
void addLogicOps(OpTable &table);
void addLossOps(OpTable &table);
void addMatrixOps(OpTable &table);
void addMessageOps(OpTable &table);
void addNormalizationLayers(OpTable &table);
void addPoolingOps(OpTable &table);
void addRandomOps(OpTable &table);
void addReductionOps(OpTable &table);
void addScatterOps(OpTable &table);
void addShapeOps(OpTable &table);
void addSliceOps(OpTable &table);
void addSourceOps(OpTable &table);
void addUnaryOps(OpTable &table);
void addVariableOps(OpTable &table);
void addVariableUpdateOps(OpTable &table);

} // namespace ingot
