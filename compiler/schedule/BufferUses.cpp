#include "compiler/schedule/BufferUses.h"

using namespace mlir;

namespace ingot {

static bool comesBefore(const BufferUse &lhs, const BufferUse &rhs) {
  return std::tie(lhs.position, lhs.kind) < std::tie(rhs.position, rhs.kind);
}

bool hasStorage(Value buffer, plan::Storage storage) {
  auto op = buffer.getDefiningOp<plan::BufferOp>();
  return op && op.getStorage() == storage;
}

BufferUses::BufferUses(func::FuncOp entry) {
  entry.getBody().walk<WalkOrder::PreOrder>([&](Operation *step) {
    positions[step] = std::ssize(steps);
    steps.push_back(step);
    if (!isa<plan::KernelOp>(step)) {
      record(step, step);
      return WalkResult::advance();
    }
    step->walk([&](Operation *op) { record(op, step); });
    return WalkResult::skip();
  });
  for (auto &[buffer, list] : uses)
    llvm::sort(list, comesBefore);
}

void BufferUses::record(Operation *op, Operation *step) {
  auto add = [&](Value buffer, BufferUse::Kind kind) {
    uses[buffer].push_back({positions.at(step), kind, step});
  };
  for (Value operand : op->getOperands())
    if (auto tensor = operand.getDefiningOp<plan::TensorOp>())
      add(tensor.getBuffer(), BufferUse::Read);
  llvm::TypeSwitch<Operation *>(op)
      .Case([&](plan::ReserveOp reserve) { add(reserve.getBuffer(), BufferUse::Reserve); })
      .Case([&](plan::LoadOp load) { add(load.getBuffer(), BufferUse::Read); })
      .Case([&](plan::StoreOp store) { add(store.getBuffer(), BufferUse::Write); })
      .Case([&](plan::CopyOp copy) {
        add(copy.getSource(), BufferUse::Read);
        add(copy.getTarget(), BufferUse::Write);
      })
      .Case([&](plan::CallOp call) {
        for (Value output : call.getOutputs())
          add(output, BufferUse::Write);
      });
}

ArrayRef<BufferUse> BufferUses::get(Value buffer, int64_t begin, int64_t end) {
  ArrayRef<BufferUse> all = get(buffer);
  const BufferUse *first = std::ranges::lower_bound(all, begin, {}, &BufferUse::position);
  return {first, std::ranges::lower_bound(first, all.end(), end, {}, &BufferUse::position)};
}

void BufferUses::erase(Operation *step, ValueRange buffers) {
  int64_t position = positions.at(step);
  for (Value buffer : llvm::to_vector(buffers)) {
    ArrayRef<BufferUse> own = get(buffer, position, position + 1);
    uses[buffer].erase(own.begin(), own.end());
  }
  steps[position] = nullptr;
  positions.erase(step);
  step->erase();
}

void BufferUses::merge(Value temporary, Value survivor) {
  SmallVector<BufferUse> moved = std::move(uses[temporary]);
  uses.erase(temporary);
  SmallVector<BufferUse> &list = uses[survivor];
  for (const BufferUse &use : moved)
    list.insert(llvm::upper_bound(list, use, comesBefore), use);
  temporary.replaceAllUsesWith(survivor);
  erase(temporary.getDefiningOp(), {});
}

} // namespace ingot
