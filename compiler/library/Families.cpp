#include "compiler/library/Families.h"

namespace ingot {

OpTable::OpTable() {
  addDatasetOps(*this);
  addGradientOps(*this);
  addSourceOps(*this);
  addVariableOps(*this);
  addVariableUpdateOps(*this);
}

} // namespace ingot
