// The three transforms of Winograd's convolution. The filter and the results are taken as
// polynomials, which are evaluated at 0, at pairs of opposite points, and at infinity.
#pragma once

#include "compiler/codegen/body/CodeBuilder.h"
#include "dialects/plan/Winograd.h"

namespace ingot {

/// Each takes a square of scalars or vectors in row-major order, and gives another.
class WinogradTransforms {
public:
  WinogradTransforms(CodeBuilder &b, const plan::Winograd &winograd);

  Values transformImage(llvm::ArrayRef<mlir::Value> pixels) const;
  Values transformFilter(llvm::ArrayRef<mlir::Value> taps) const;
  Values recoverResults(llvm::ArrayRef<mlir::Value> products) const;

  /// As `[panel, point, input, column]`, with zeros after the last output.
  mlir::DenseElementsAttr transformConstantFilter(int64_t panelColumns) const;

private:
  using Coefficients = llvm::SmallVector<double>;

  Coefficients getEvenPolynomial(double omittedPoint) const;
  std::vector<Coefficients> getFilterMatrix() const;
  template <typename Number>
  mlir::DenseElementsAttr transformConstantFilter(int64_t panelColumns) const;
  mlir::Value weigh(llvm::ArrayRef<mlir::Value> values, llvm::ArrayRef<double> weights) const;

  CodeBuilder &b;
  const plan::Winograd &winograd;
  /// The positive ones.
  Coefficients points;
};

} // namespace ingot
