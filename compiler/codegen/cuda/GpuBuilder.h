// Writes the code of one thread of a GPU.
#pragma once

#include "compiler/codegen/body/CodeBuilder.h"

namespace ingot {

inline constexpr int64_t threadsPerWarp = 32;
/// The widest access of one thread, and the alignment of buffers and of shared memory.
inline constexpr int64_t gpuVectorBytes = 16;

/// `load` and `store` of several lanes are one access if they start at a buffer or at shared
/// memory, and their position is a multiple of the lanes as a polynomial, such as `4 * i + 8 * j`.
///
/// A `Dim` has 64 bits. Once a kernel is complete, whatever is known to fit is computed in 32 (see
/// NarrowIndices.h). No loop is unrolled before `ptxas`, so emitters do that where they count on
/// it.
class GpuBuilder : public CodeBuilder {
public:
  using CodeBuilder::CodeBuilder;

  /// The thread's number in its block, and the block's in its launch.
  Dim getThreadNumber() const { return threadNumber; }
  Dim getBlockNumber() const { return blockNumber; }

  /// Every thread of the block must reach it. It orders their accesses to shared and global memory.
  void barrier();

  enum class Shuffle : uint8_t {
    Xor,   ///< from the lane whose number differs in the bits of the operand
    Up,    ///< from that many lanes below, or else the thread's own
    Down,  ///< from that many lanes above, or else the thread's own
    Index, ///< from that lane
  };
  /// Another thread's `value`, a scalar or vector of any element type. The whole warp must reach
  /// it.
  mlir::Value shuffle(Shuffle kind, mlir::Value value, const Dim &operand);

  /// The start of the block's shared memory, of which the launch then has at least `bytes`. Every
  /// call gives the same memory.
  mlir::Value getSharedMemory(int64_t bytes);

  /// The values of `onTrue`, which runs only if `condition` holds, or else those of `onFalse`.
  Values branch(mlir::Value condition, llvm::function_ref<Values()> onTrue,
                llvm::function_ref<Values()> onFalse);

private:
  friend class KernelModule;

  Dim threadNumber, blockNumber;
  mlir::Value sharedMemory;
  int64_t sharedBytes = 0;
};

} // namespace ingot
