#include "compiler/codegen/cuda/GpuBuilder.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

using namespace mlir;

namespace ingot {

void GpuBuilder::barrier() { gpu::BarrierOp::create(*this); }

static gpu::ShuffleMode getMode(GpuBuilder::Shuffle kind) {
  // In the order of `Shuffle`.
  constexpr std::array modes{gpu::ShuffleMode::XOR, gpu::ShuffleMode::UP, gpu::ShuffleMode::DOWN,
                             gpu::ShuffleMode::IDX};
  return modes[static_cast<size_t>(kind)];
}

/// The hardware shuffles 32 bits at a time.
Value GpuBuilder::shuffle(Shuffle kind, Value value, const Dim &operand) {
  Type type = value.getType();
  if (isa<VectorType>(type))
    return fromLanes(countLanes(value),
                     [&](int64_t lane) { return shuffle(kind, getLane(value, lane), operand); });

  unsigned bits = type.getIntOrFloatBitWidth();
  if (isa<FloatType>(type)) {
    Value integer = arith::BitcastOp::create(*this, getIntegerType(bits), value);
    return arith::BitcastOp::create(*this, type, shuffle(kind, integer, operand));
  }
  Type word = getI32Type();
  if (bits < 32) {
    Value widened = arith::ExtUIOp::create(*this, word, value);
    return arith::TruncIOp::create(*this, type, shuffle(kind, widened, operand));
  }
  if (bits == 32) {
    Value lane = arith::IndexCastOp::create(*this, word, materialize(operand));
    return gpu::ShuffleOp::create(*this, value, lane, number(word, threadsPerWarp), getMode(kind))
        .getShuffleResult();
  }
  auto shuffleLowHalf = [&](Value wide) -> Value {
    Value half = arith::TruncIOp::create(*this, word, wide);
    return arith::ExtUIOp::create(*this, type, shuffle(kind, half, operand));
  };
  Value shift = number(type, 32);
  Value low = shuffleLowHalf(value);
  Value high = shuffleLowHalf(arith::ShRUIOp::create(*this, value, shift));
  return arith::OrIOp::create(*this, low, arith::ShLIOp::create(*this, high, shift));
}

Value GpuBuilder::getSharedMemory(int64_t bytes) {
  sharedBytes = std::max(sharedBytes, bytes);
  return sharedMemory;
}

Values GpuBuilder::branch(Value condition, function_ref<Values()> onTrue,
                          function_ref<Values()> onFalse) {
  if (std::optional<bool> known = getKnownCondition(condition))
    return *known ? onTrue() : onFalse();

  // The types of the results are known only afterwards, so the sides are built in a draft.
  auto draft = scf::IfOp::create(*this, TypeRange(), condition, /*addThenBlock=*/true,
                                 /*addElseBlock=*/true);
  for (auto [side, region] : llvm::zip_equal(std::array{onTrue, onFalse}, draft->getRegions())) {
    InsertionGuard guard(*this);
    setInsertionPointToEnd(&region.front());
    Values results = side();
    scf::YieldOp::create(*this, results);
  }
  auto op = scf::IfOp::create(*this, draft.thenYield()->getOperandTypes(), condition,
                              /*addThenBlock=*/false, /*addElseBlock=*/false);
  op.getThenRegion().takeBody(draft.getThenRegion());
  op.getElseRegion().takeBody(draft.getElseRegion());
  draft.erase();
  return op.getResults();
}

} // namespace ingot
