// Sums of rows, each scaled by a factor that is often zero. A word of bits tells which factors are
// not, so nothing is sorted or moved to leave the others out.
#pragma once

#include "compiler/codegen/cpu/VectorUnit.h"

namespace ingot {

inline constexpr int64_t termsPerWord = 64;

/// A row's vectors are operands in memory, so nearly all registers can hold sums.
inline int64_t getMaxSums(const VectorUnit &unit) { return unit.registers - 3; }

/// The cycles for one term with that many sums, where two vectors are loaded in each.
double estimateTermCycles(int64_t sums);

/// Whether each lane is other than zero, as NaN is.
mlir::Value isNonZero(CodeBuilder &b, mlir::Value factors);

/// The word whose lowest bits are the lanes of `conditions`.
mlir::Value toWord(CodeBuilder &b, mlir::Value conditions);

struct SparseTerm {
  mlir::Value factor;
  /// The address of the row.
  mlir::Value row;
};

/// Adds a term to `sums` for each bit that is set in `word`, from the lowest up. Each of the sums
/// takes the vector at its own offset in the row.
Values addSparseTerms(CodeBuilder &b, mlir::Value word, mlir::ValueRange sums,
                      llvm::ArrayRef<int64_t> offsets,
                      llvm::function_ref<SparseTerm(const Dim &bit)> getTerm);

/// Adds as many of the lanes of `sum` as `lanes` to the elements at `position`.
void addToMemory(CodeBuilder &b, mlir::Value sum, mlir::Value base, const Dim &position,
                 int64_t lanes);

/// An unsigned integer of `type` in memory.
Dim loadSize(CodeBuilder &b, mlir::Value base, mlir::Type type, const Dim &position);

} // namespace ingot
