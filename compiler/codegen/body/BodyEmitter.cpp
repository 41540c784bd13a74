#include "compiler/codegen/body/BodyEmitter.h"

#include "compiler/codegen/body/Elementwise.h"
#include "compiler/codegen/body/Philox.h"
#include "dialects/plan/Placement.h"

using namespace mlir;

namespace ingot {

void BodyEmitter::emitBlock(Block &block) {
  for (Operation &op : block)
    if (!isa<plan::ReduceOp, plan::YieldOp>(op))
      emit(&op);
}

void BodyEmitter::emit(Operation *op) {
  if (keepAsRamp(op))
    return;
  if (auto store = dyn_cast<plan::StoreOp>(op))
    return emitStore(store);
  Value result = op->getResult(0);
  if (auto load = dyn_cast<plan::LoadOp>(op))
    return define(result, emitLoad(load));
  if (auto constant = dyn_cast<ConstantOp>(op))
    return define(result, emitConstant(b, constant.getValue()));

  if (auto random = dyn_cast<RandomBitsOp>(op))
    if (Value words = emitWholeRandomBlocks(random))
      return define(result, words);

  // An iota is made in its own type, which fills fewer registers than positions do.
  auto ramp = ramps.find(op->getOperand(0));
  Type type = result.getType();
  if (isa<ConvertOp>(op) && ramp != ramps.end() && isa<IntegerType>(type) && !type.isInteger(1))
    return define(result, b.ramp(getRegisterType(type), ramp->second.first, ramp->second.stride,
                                 lanes.count));
  Values inputs = llvm::map_to_vector(op->getOperands(), [&](Value input) { return get(input); });
  define(result, emitElementwise(b, op, inputs));
}

Value BodyEmitter::get(Value element) {
  if (auto ramp = ramps.find(element); ramp != ramps.end())
    return b.ramp(b.getI64Type(), ramp->second.first, ramp->second.stride, lanes.count);
  if (Value value = values.lookup(element))
    return value;
  Value lowered = host.lookup(element);
  return lowered ? lowered : element;
}

std::optional<BodyEmitter::Ramp> BodyEmitter::getRamp(Value position) {
  if (auto ramp = ramps.find(position); ramp != ramps.end())
    return ramp->second;
  Value value = get(position);
  if (countLanes(value) > 1)
    return std::nullopt;
  return Ramp{Dim(arith::IndexCastOp::create(b, b.getIndexType(), value)), 0};
}

/// A ramp stays one when a gather moves all its lanes alike, so whole rows still load as vectors.
bool BodyEmitter::keepAsRamp(Operation *op) {
  if (auto indexOp = dyn_cast<plan::IndexOp>(op)) {
    plan::LinearIndex index = plan::LinearIndex::of(indexOp);
    ramps[indexOp] = {index.at(lanes.point), lanes.count > 1 ? index.strides[lanes.loop] : Dim(0)};
    return true;
  }
  // A row's number times its length stays a product, which shows how the row is aligned.
  if (auto multiply = dyn_cast<MulOp>(op)) {
    auto length = ramps.find(multiply.getRhs());
    if (length == ramps.end() || length->second.stride != 0 || !length->second.first.isConstant())
      return false;
    std::optional<Ramp> row = getRamp(multiply.getLhs());
    if (!row || row->stride != 0)
      return false;
    ramps.try_emplace(multiply, Ramp{row->first * length->second.first, 0});
    return true;
  }
  auto add = dyn_cast<AddOp>(op);
  if (!add || !ramps.contains(add.getLhs()))
    return false;
  std::optional<Ramp> shift = getRamp(add.getRhs());
  if (!shift)
    return false;
  Ramp base = ramps.at(add.getLhs());
  ramps[add] = {base.first + shift->first, base.stride + shift->stride};
  return true;
}

/// Null unless the lanes are all the words of some blocks.
Value BodyEmitter::emitWholeRandomBlocks(RandomBitsOp op) {
  auto convert = op.getPosition().getDefiningOp<ConvertOp>();
  auto index = convert ? plan::LinearIndex::match(convert.getInput()) : std::nullopt;
  PhiloxStream stream{get(op.getKey()), get(op.getCounterLow()), get(op.getCounterHigh())};
  if (!index || lanes.count % wordsPerRandomBlock != 0 || index->strides[lanes.loop] != 1 ||
      countLanes(stream.key) > 1 || countLanes(stream.counterLow) > 1 ||
      countLanes(stream.counterHigh) > 1)
    return {};
  Dim first = index->at(lanes.point);
  if (!(first - lanes.point[lanes.loop]).divideExactly(wordsPerRandomBlock))
    return {};
  return emitRandomBlocks(b, stream, b.floorDiv(first, wordsPerRandomBlock),
                          lanes.count / wordsPerRandomBlock);
}

Value BodyEmitter::emitLoad(plan::LoadOp op) {
  Value base = host.at(op.getBuffer());
  Type type = getMemoryType(op.getType());
  if (std::optional<Ramp> ramp = getRamp(op.getPosition()))
    return fromMemory(b, b.load(base, type, ramp->first, lanes.count, ramp->stride), op.getType());
  Value positions = get(op.getPosition());
  Value stored = b.fromLanes(lanes.count, [&](int64_t lane) {
    Value position = arith::IndexCastOp::create(b, b.getIndexType(), b.getLane(positions, lane));
    return b.load(base, type, Dim(position));
  });
  return fromMemory(b, stored, op.getType());
}

static Value emitDiffers(CodeBuilder &b, Value lhs, Value rhs) {
  if (isa<FloatType>(lhs.getType()))
    return arith::CmpFOp::create(b, arith::CmpFPredicate::UNE, lhs, rhs);
  return arith::CmpIOp::create(b, arith::CmpIPredicate::ne, lhs, rhs);
}

/// The select of a CPU kernel whose only store puts back the old element if a condition is false,
/// as a scatter does with an update that it leaves out.
static SelectOp matchOptionalUpdate(plan::StoreOp store) {
  auto select = store.getValue().getDefiningOp<SelectOp>();
  auto old = select ? select->getOperand(2).getDefiningOp<plan::LoadOp>() : nullptr;
  bool putsBack = old && old->getBlock() == store->getBlock() &&
                  old.getBuffer() == store.getBuffer() && old.getPosition() == store.getPosition();
  if (!putsBack || plan::isOnGpu(store->getParentOp()) ||
      !llvm::hasSingleElement(store->getBlock()->getOps<plan::StoreOp>()))
    return nullptr;
  return select;
}

void BodyEmitter::emitStore(plan::StoreOp op) {
  std::optional<Ramp> ramp = getRamp(op.getPosition());
  assert(ramp && "lanes never scatter by different indices");
  auto store = [&](Value element) {
    Value stored = toMemory(b, get(element), element.getType());
    b.store(b.splat(stored, lanes.count), host.at(op.getBuffer()), ramp->first, ramp->stride);
  };
  SelectOp update = matchOptionalUpdate(op);
  if (!update || countLanes(get(update->getOperand(0))) > 1)
    return store(op.getValue());

  // LLVM would make a masked store of the select, which some processors take ten times as long for.
  Value element = update->getOperand(1);
  Value isNeeded = get(update->getOperand(0));
  // A running extreme seldom changes, and a round that stores nothing does not hold up the next.
  if (lanes.count == 1 && isa_and_present<MaxOp, MinOp>(element.getDefiningOp()))
    isNeeded = b.both(isNeeded, emitDiffers(b, get(element), get(update->getOperand(2))));
  b.when(isNeeded, [&] { store(element); });
}

BodyCost::BodyCost(Block &block, size_t laneLoop) {
  // The values that differ from lane to lane, other than evenly.
  llvm::DenseSet<Value> varying;
  auto getStride = [&](Value position) -> std::optional<Dim> {
    std::optional<plan::LinearIndex> index = plan::LinearIndex::match(position);
    if (!index)
      return std::nullopt;
    return laneLoop < index->strides.size() ? index->strides[laneLoop] : Dim(0);
  };
  auto varies = [&](Value x) { return varying.contains(x) || getStride(x).value_or(0) != 0; };
  auto isScattered = [&](Value position) {
    if (auto gathered = position.getDefiningOp<AddOp>()) {
      if (varies(gathered.getRhs()))
        return true;
      position = gathered.getLhs();
    }
    Dim stride = getStride(position).value_or(0);
    return stride != 0 && stride != 1;
  };

  for (Operation &op : block) {
    if (isa<plan::ReduceOp>(op) || llvm::any_of(op.getOperands(), varies))
      varying.insert_range(op.getResults());
    if (isa<plan::ReduceOp>(op))
      continue;
    instructions += estimateCost(&op);
    if (isa<plan::LoadOp, plan::StoreOp>(op))
      scatteredAccesses += isScattered(op.getOperands().back());
    // Index arithmetic is mostly scalar, so only what is loaded, stored or a float sets the width.
    Type type = isa<plan::StoreOp, plan::YieldOp>(op) ? op.getOperand(0).getType()
                                                      : op.getResult(0).getType();
    bool counts = isa<plan::StoreOp, plan::YieldOp>(op) || isa<FloatType>(type) ||
                  (isa<plan::LoadOp>(op) && varying.contains(op.getResult(0)));
    if (counts)
      widestElementBytes =
          std::max(widestElementBytes, plan::getElementBytes(getRegisterType(type)));
  }
}

} // namespace ingot
