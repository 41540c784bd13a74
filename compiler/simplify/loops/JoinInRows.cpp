// x = concat(a, b); rows[t] = x; f(x)  =>  rows[t, :n] = a; rows[t, n:] = b; f(rows[t])
//
// A concatenation is always stored, and would then be copied to its row.

#include "compiler/simplify/loops/Passes.h"
#include "compiler/simplify/loops/Rounds.h"

using namespace mlir;

namespace ingot {

#define GEN_PASS_DEF_JOININROWS
#include "compiler/simplify/loops/Passes.h.inc"

/// The write moves up to the concatenation, and so past any check of its place.
static bool surelyFits(const Rounds &rounds, const Row &row, Value whole) {
  TensorBuilder before = buildBefore(rounds.loop);
  std::optional<Shape> shape = findFixedShape(before, whole, rounds.loop);
  auto isZero = [](const Dim &start) { return start == 0; };
  return shape && rounds.isCount(shape->front()) && rounds.visitsAll(row.starts.front()) &&
         llvm::all_of(llvm::drop_begin(row.starts), isZero) &&
         ArrayRef(*shape).drop_front() == ArrayRef(row.sizes).drop_front();
}

static void joinInRow(const Rounds &rounds, UpdateSliceOp update) {
  auto view = update.getUpdate().getDefiningOp<ReshapeOp>();
  auto joined = view ? view.getInput().getDefiningOp<ConcatOp>() : nullptr;
  Value whole = update.getBase();
  if (!joined || joined->getBlock() != update->getBlock() || !isa<BlockArgument>(whole) ||
      !whole.hasOneUse() || !update->hasOneUse() || !isa<NextOp>(*update->user_begin()))
    return;
  TensorBuilder b = buildBefore(joined);
  Shape shape = b.getShape(joined);
  std::optional<Row> row = rounds.findRow(update);
  if (!row || row->axis != 0 || row->sizes != withRows(1, shape) ||
      !surelyFits(rounds, *row, whole))
    return;

  // As a single value, the row stays apart from the parts' offsets in all that is computed from it.
  row->starts.front() = b.max(row->starts.front(), 0);
  Tensor written = b.wrap(whole);
  Shape starts = row->starts;
  for (Value input : joined.getInputs()) {
    Shape own = b.getShape(input);
    written = updateSlice(written, reshape(b.wrap(input), withRows(1, own)), starts);
    starts[joined.getAxis() + 1] += own[joined.getAxis()];
  }
  Value read = reshape(slice(written, row->starts, row->sizes), shape).getValue();
  joined.replaceAllUsesWith(castTo(b, read, joined.getType()));
  update.replaceAllUsesWith(castTo(b, written.getValue(), update.getType()));
}

namespace {

struct JoinInRowsPass : impl::JoinInRowsBase<JoinInRowsPass> {
  void runOnOperation() override {
    getOperation().walk([](WhileOp loop) {
      if (std::optional<Rounds> rounds = Rounds::find(loop))
        for (UpdateSliceOp update : llvm::to_vector(loop.getOps<UpdateSliceOp>()))
          joinInRow(*rounds, update);
    });
  }
};

} // namespace
} // namespace ingot
