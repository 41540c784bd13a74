// The order in which register tiles read a contraction's right factor, and how to put it so.
#pragma once

#include "dialects/plan/Contraction.h"

namespace ingot {

/// For each point of the kernel's loops that move the factor, its panels; in each of those, the
/// steps of the depth; in each of those, the panel's columns. The last panel is padded.
class PanelLayout {
public:
  /// Nothing unless the factor's sizes and strides are known, and it has elements.
  static std::optional<PanelLayout> create(const plan::Contraction &contraction,
                                           int64_t panelColumns);

  int64_t getElements() const { return elements; }
  int64_t getBytes() const { return elements * plan::getElementBytes(contraction.right.type); }
  int64_t countElementsRead() const { return elements / (panelCount * panelColumns) * columns; }
  /// Layouts with equal keys make the same of a tensor.
  llvm::SmallVector<int64_t> getKey() const;

  /// The panels of a constant factor that starts at `offset` of `source`. Null if it does not lie
  /// within that, as behind a check that always fails, or if all its elements are equal.
  mlir::DenseElementsAttr pack(mlir::DenseElementsAttr source, int64_t offset) const;
  /// Kernels that fill `buffer` with the panels.
  void createPackingKernels(DimBuilder &host, mlir::Value buffer) const;
  /// Makes the contraction read the panels in `buffer`.
  void redirect(mlir::Value buffer) const;

private:
  /// A loop that moves the factor, other than that of its columns.
  struct Axis {
    size_t loop;
    int64_t extent, sourceStride, packedStride;
  };

  PanelLayout(const plan::Contraction &contraction, int64_t panelColumns)
      : contraction(contraction), panelColumns(panelColumns) {}
  bool addAxes();
  bool liesWithin(int64_t size, int64_t offset) const;
  void createPackingKernel(DimBuilder &host, mlir::Value buffer, int64_t firstPanel, int64_t panels,
                           int64_t width) const;

  plan::Contraction contraction;
  int64_t panelColumns;
  int64_t columns = 0, columnStride = 0;
  int64_t panelCount = 0, panelStride = 0;
  int64_t elements = 0;
  /// Innermost first.
  llvm::SmallVector<Axis> axes;
};

} // namespace ingot
