#include "compiler/library/Families.h"

namespace ingot {

OpTable::OpTable() {
  addActivationOps(*this);
  addArithmeticOps(*this);
  addConvolutionOps(*this);
  addDatasetOps(*this);
  addFillOps(*this);
  addGatherOps(*this);
  addGradientOps(*this);
  addJoinOps(*this);
  addLayers(*this);
  addLinearAlgebraOps(*this);
  addListOps(*this);
  addLogicOps(*this);
  addLossOps(*this);
  addMatrixOps(*this);
  addMessageOps(*this);
  addNormalizationLayers(*this);
  addPoolingOps(*this);
  addRandomOps(*this);
  addReductionOps(*this);
  addScatterOps(*this);
  addShapeOps(*this);
  addSliceOps(*this);
  addSourceOps(*this);
  addUnaryOps(*this);
  addVariableOps(*this);
  addVariableUpdateOps(*this);
}

} // namespace ingot
