// The instructions of sm_80 that only matrix products use.
#pragma once

#include "compiler/codegen/cuda/GpuBuilder.h"

namespace ingot::gemm {

inline constexpr int64_t minAsyncCopyBytes = 4;

/// Starts to copy 4, 8 or 16 aligned bytes from global to shared memory. Unless `exists` holds, it
/// reads nothing and writes zeros.
void copyAsync(GpuBuilder &b, mlir::Value target, mlir::Value source, int64_t bytes,
               mlir::Value exists);
/// Makes a group of the thread's copies since the last group.
void commitCopies(GpuBuilder &b);
/// Waits for all of the thread's groups but the latest `pending`.
void awaitCopies(GpuBuilder &b, int64_t pending);

/// A warp loads four matrices of 8 lines of 16 bytes. Lane `8 * i + j` has the address of line `j`
/// of matrix `i`. Lane `4 * j + k` gets the `k`th word of line `j` of each, or with `transposes`
/// the `j`th 16 bits of the lines `2 * k` and `2 * k + 1`.
Values loadMatrices(GpuBuilder &b, mlir::Value address, bool transposes);

/// From the bits of an `f32` to those of the nearest TensorFloat-32.
mlir::Value roundToTf32(GpuBuilder &b, mlir::Value word);

/// A warp's 16 by 8 `sums` after adding a product that has 32 bytes of depth. Each thread holds
/// four words of `left`, two of `right` and four sums. An `f32` type stands for TensorFloat-32.
Values multiplyMatrices(GpuBuilder &b, mlir::Type type, mlir::ValueRange left,
                        mlir::ValueRange right, mlir::ValueRange sums);

} // namespace ingot::gemm
