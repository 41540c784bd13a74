// Ops whose kernels loop over an input, and write its elements to their places in the result.

#include "compiler/schedule/Fuser.h"
#include "dialects/ingot/Hints.h"

using namespace mlir;

namespace ingot {

using plan::LinearIndex;

static Value combine(ImplicitLocOpBuilder &b, Combiner combiner, Value old, Value update) {
  switch (combiner) {
  case Combiner::Add:
    return AddOp::create(b, old, update, ValueRange());
  case Combiner::Mul:
    return MulOp::create(b, old, update, ValueRange());
  case Combiner::Max:
    return MaxOp::create(b, old, update, ValueRange());
  case Combiner::Min:
    return MinOp::create(b, old, update, ValueRange());
  case Combiner::Replace:
    return update;
  }
  llvm_unreachable("unknown combiner");
}

void Fuser::reserve(Value tensor, Value buffer) {
  plan::createReserve(host, buffer, timeline.getShape(tensor), getElementTypeOrSelf(tensor));
}

void Fuser::writePart(Value part, Value buffer, const LinearIndex &index) {
  Shape shape = timeline.getShape(part);
  Scope &scope = startKernel(shape).outer;
  ImplicitLocOpBuilder b = scope.atStart(host.getLoc());
  scope.appendStore(requestElement(part, scope, b, IndexMap::identity(shape.size())), buffer,
                    index);
}

void Fuser::writeWhole(Value tensor, Value buffer) {
  reserve(tensor, buffer);
  Operation *producer = tensor.getDefiningOp();
  if (isa_and_present<UndefinedOp>(producer))
    return;
  // A copy can be elided later. A view would have to be stored first, only to be copied.
  bool isView = producer && producer->hasTrait<View>() && !sharesBuffer(producer);
  if (!isView && !getSplatValue(tensor))
    return copy(demandBuffer(tensor), buffer, tensor);
  Shape shape = timeline.getShape(tensor);
  writePart(tensor, buffer, IndexMap::identity(shape.size()).linearize(shape));
}

void Fuser::write(UpdateSliceOp op, Value result) {
  Shape shape = timeline.getShape(op);
  writeWhole(op.getBase(), result);
  IndexMap map = IndexMap::identity(shape.size()).throughSlice(op.getStartDims(), op.getStepDims());
  writePart(op.getUpdate(), result, map.linearize(shape));
}

void Fuser::write(ConcatOp op, Value result) {
  Shape shape = timeline.getShape(op);
  IndexMap map = IndexMap::identity(shape.size());
  bool grows = Timeline::growsInPlace(op);
  if (grows)
    writeWhole(op.getInputs().front(), result);
  plan::createReserve(host, result, shape, op.getType().getElementType()).setKeeping(grows);
  for (auto [number, part] : llvm::enumerate(op.getInputs())) {
    if (number > 0 || !grows)
      writePart(part, result, map.linearize(shape));
    map.coordinates[op.getAxis()].offset += timeline.getShape(part)[op.getAxis()];
  }
}

void Fuser::write(OverlapAddOp op, Value result) {
  Shape shape = timeline.getShape(op);
  Shape windows = timeline.getShape(op.getInput());
  Type type = op.getType().getElementType();
  int64_t axis = op.getAxisAttr().getInt();
  IndexMap points = IndexMap::identity(windows.size());
  IndexMap places = points.throughWindows(axis, op.getStrides(), op.getDilations(), windows, shape);

  reserve(op, result);
  if (!places.isComplete) {
    Request zeros = startRoot(op, result);
    ImplicitLocOpBuilder b = zeros.scope->atStart(op.getLoc());
    fulfil(zeros.placeholder, ConstantOp::create(b, b.getZeroAttr(type)));
  }
  if (places.isOneToOne)
    return writePart(op.getInput(), result, places.linearize(shape));

  Draft &draft = startKernel(windows);
  draft.order(axis, axis + std::ssize(op.getStrides()), Draft::Room::DotOnly);
  ImplicitLocOpBuilder b = draft.outer.atStart(op.getLoc());
  Value update = requestElement(op.getInput(), draft.outer, b, points);
  Value position = draft.outer.createIndex(b, places.linearize(shape));
  Value old = plan::LoadOp::create(b, type, result, position);
  plan::StoreOp::create(b, combine(b, Combiner::Add, old, update), result, position);
}

void Fuser::write(ScatterOp op, Value result) {
  writeWhole(op.getBase(), result);
  Shape shape = timeline.getShape(op);
  Shape extents = timeline.getShape(op.getUpdates());
  int64_t axis = op.getAxisAttr().getInt();
  int64_t indexRank = op.getIndices().getType().getRank();

  // An update that is left out rewrites the nearest element, so there must be one.
  IndexMap points = IndexMap::identity(extents.size());
  points.isComplete = false;
  PickedMaps maps(points, extents, axis, indexRank);
  host.when(host.less(0, shape[axis]), [&] {
    Draft &draft = startKernel(extents);
    bool hasSeparateParts = op->getDiscardableAttr(separatePartsAttrName) != nullptr;
    draft.order(axis + hasSeparateParts, axis + indexRank, Draft::Room::NoReduction);
    Scope &scope = draft.outer;
    ImplicitLocOpBuilder b = scope.atStart(op.getLoc());
    CheckedIndex index(b, scope, requestElement(op.getIndices(), scope, b, maps.indices),
                       shape[axis]);
    Value update = requestElement(op.getUpdates(), scope, b, points);
    Value position = index.getPosition(maps.whole.linearize(shape), getStrides(shape)[axis]);
    Value old = plan::LoadOp::create(b, update.getType(), result, position);
    Value combined = combine(b, op.getCombiner(), old, update);
    Value element = SelectOp::create(b, index.isInside(), combined, old, ValueRange());
    plan::StoreOp::create(b, element, result, position);
  });
}

void Fuser::write(ScanOp op, Value result) {
  writeWhole(op.getInput(), result);
  Shape shape = timeline.getShape(op);
  int64_t axis = op.getAxisAttr().getInt();
  Shape extents = shape;
  extents[axis] = host.max(shape[axis] - 1, 0);

  Draft &draft = startKernel(extents);
  draft.order(axis, axis + 1, Draft::Room::NoReduction);
  ImplicitLocOpBuilder b = draft.outer.atStart(op.getLoc());
  Type type = op.getType().getElementType();
  LinearIndex index = IndexMap::identity(shape.size()).linearize(shape);
  Value before = plan::LoadOp::create(b, type, result, draft.outer.createIndex(b, index));
  index.offset += index.strides[axis];
  Value position = draft.outer.createIndex(b, index);
  Value own = plan::LoadOp::create(b, type, result, position);
  plan::StoreOp::create(b, combine(b, op.getCombiner(), before, own), result, position);
}

} // namespace ingot
