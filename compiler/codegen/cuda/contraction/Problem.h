// A contraction as one batch of matrix products. Its rows, columns and depth are each numbered
// across all of their loops, so a convolution needs no matrix of patches.
#pragma once

#include "compiler/codegen/cuda/GpuBuilder.h"
#include "dialects/plan/Contraction.h"

namespace ingot::gemm {

/// How some loops move through a factor. Neighbours that it crosses evenly are one loop here.
struct Walk {
  Walk(llvm::ArrayRef<Dim> loopExtents, llvm::ArrayRef<Dim> loopStrides);

  /// How far the `number`th point lies from the first.
  Dim getOffset(GpuBuilder &b, const Dim &number) const;
  /// Whether it moves by its last stride throughout each run of `length` points.
  bool isEvenWithin(int64_t length) const;

  Shape extents, strides;
};

/// A factor as a matrix of its side, which is the product's rows or columns, by the depth.
struct Factor {
  Factor(const plan::Contraction &contraction, const plan::Contraction::Factor &factor,
         llvm::ArrayRef<size_t> sideLoops);

  mlir::Value buffer;
  Dim offset;
  Walk batch, side, depth;
  /// Whether its elements lie closer together along the depth than along the side.
  bool runsAlongDepth = false;
  /// How many neighbours in that direction are known to make one aligned access.
  int64_t vectorWidth = 1;

  const Walk &getRun() const { return runsAlongDepth ? depth : side; }
};

struct Problem {
  explicit Problem(const plan::Contraction &contraction);

  plan::KernelOp kernel;
  plan::Contraction contraction;
  mlir::Type factorType, sumType;
  Dim batches, rows, columns;
  /// The last part of a split product may have less.
  Dim depth;
  Factor left, right;
};

} // namespace ingot::gemm
