// Going backwards, users die before what they use, so one walk finds everything.

#include "compiler/simplify/Passes.h"

#include "mlir/IR/Iterators.h"

using namespace mlir;

namespace ingot {

#define GEN_PASS_DEF_REMOVEDEADCODE
#include "compiler/simplify/Passes.h.inc"

namespace {

struct RemoveDeadCodePass : impl::RemoveDeadCodeBase<RemoveDeadCodePass> {
  void runOnOperation() override {
    getOperation().walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
      if (isOpTriviallyDead(op))
        op->erase();
    });
  }
};

} // namespace
} // namespace ingot
