// The host's `unique` gives a result whose size depends on data, which the host must wait for.
// Where gaps are allowed, the rows are sorted on the GPU instead, and each repeat becomes a gap:
//
//   unique [7, 2, 7, 2, 5]  =>  rows [2, -1, 5, 7, -1], places [3, 0, 3, 0, 2]

#include "compiler/schedule/gpu/Devices.h"
#include "compiler/schedule/gpu/Passes.h"
#include "dialects/ingot/Hints.h"
#include "dialects/ingot/TensorBuilder.h"

using namespace mlir;

namespace ingot {

#define GEN_PASS_DEF_SORTREPEATEDROWS
#include "compiler/schedule/gpu/Passes.h.inc"

static Tensor findSortedOrder(Tensor keys) {
  TensorBuilder &b = keys.getBuilder();
  Type integer = b.getI64Type();
  Shape row = {1, keys.getSize()};
  SmallVector<Tensor> inputs = {reshape(keys, row), b.integer(integer, 0),
                                b.fromDim(row.back(), integer)};
  Type type = RankedTensorType::get(getStatics(row), integer);
  return reshape(b.callRoutine("sort", inputs, type).front(), keys.getShape());
}

static void replaceWithSort(ExternOp unique) {
  TensorBuilder b(unique.getLoc(), unique);
  b.attributeTo(unique);
  Tensor rows = b.wrap(unique.getInputs().front());
  Tensor order = findSortedOrder(rows);
  Tensor sorted = gather(rows, order, 0);
  Tensor positions = b.iota(rows.getShape(), 0, b.getI64Type());
  Tensor isFirst = equal(positions, 0) | notEqual(sorted, gather(sorted, positions - 1, 0));
  Tensor firsts = scan(Combiner::Max, select(isFirst, positions, 0), 0);
  Tensor results[] = {select(isFirst, sorted, -1),
                      scatter(Combiner::Replace, fullLike(order, 0), order, firsts, 0)};

  // The users' types have run-time sizes.
  Value size = b.materialize(rows.getSize());
  for (auto [old, result] : llvm::zip_equal(unique.getOutputs(), results))
    old.replaceAllUsesWith(b.createPlaced<ReshapeOp>(old.getType(), result.getValue(), size));
  unique.erase();
}

namespace {

struct SortRepeatedRowsPass : impl::SortRepeatedRowsBase<SortRepeatedRowsPass> {
  void runOnOperation() override {
    getOperation().walk([](ExternOp op) {
      if (op->getDiscardableAttr(allowsGapsAttrName) && mayRunOnGpu(op))
        replaceWithSort(op);
    });
  }
};

} // namespace
} // namespace ingot
