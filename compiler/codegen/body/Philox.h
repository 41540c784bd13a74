// The generator of Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3", as
// `ingot.random_bits` defines it.
#pragma once

#include "compiler/codegen/body/CodeBuilder.h"

namespace ingot {

inline constexpr int64_t wordsPerRandomBlock = 4;

struct PhiloxStream {
  mlir::Value key, counterLow, counterHigh;
};

/// The word at each lane's position. Each lane makes a whole block to get it.
mlir::Value emitRandomWords(CodeBuilder &b, const PhiloxStream &stream, mlir::Value position);

/// All words of `count` blocks from `first` on, at a quarter of that cost.
mlir::Value emitRandomBlocks(CodeBuilder &b, const PhiloxStream &stream, const Dim &first,
                             int64_t count);

} // namespace ingot
