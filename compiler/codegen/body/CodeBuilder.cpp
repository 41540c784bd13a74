#include "compiler/codegen/body/CodeBuilder.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace ingot {

int64_t countLanes(Value value) {
  auto type = dyn_cast<VectorType>(value.getType());
  return type ? type.getNumElements() : 1;
}

Type getVectorType(Type element, int64_t lanes) {
  return lanes == 1 ? element : VectorType::get(lanes, element);
}

Values CodeBuilder::loop(const Dim &begin, const Dim &end, const Dim &step, ValueRange initial,
                         function_ref<Values(const Dim &, ValueRange)> body) {
  if (std::optional<int64_t> length = (end - begin).getConstant()) {
    if (*length <= 0)
      return initial;
    if (*length <= step.getConstantOr(1))
      return body(begin, initial);
  }
  Value first = materialize(begin);
  Value last = materialize(end);
  auto op = scf::ForOp::create(*this, first, last, materialize(step), initial,
                               [](OpBuilder &, Location, Value, ValueRange) {});
  InsertionGuard guard(*this);
  setInsertionPointToEnd(op.getBody());
  Values next = body(Dim(op.getInductionVar()), op.getRegionIterArgs());
  scf::YieldOp::create(*this, next);
  return op.getResults();
}

void CodeBuilder::loop(const Dim &begin, const Dim &end, const Dim &step,
                       function_ref<void(const Dim &)> body) {
  loop(begin, end, step, {}, [&](const Dim &position, ValueRange) {
    body(position);
    return Values();
  });
}

SmallVector<Stretch, 3> CodeBuilder::cover(const Dim &begin, const Dim &end, const Dim &extent,
                                           ArrayRef<int64_t> widths) {
  int64_t widest = widths.front();
  if (widest == 1 || extent.divideExactly(widest))
    return {{begin, end, widest}};
  if (std::optional<int64_t> rounds = extent.getConstant()) {
    int64_t rest = *rounds % widest;
    int64_t whole = *rounds - rest;
    if (whole == 0)
      return {{0, rest, rest}};
    return {{begin, min(end, whole), widest}, {whole, end, rest}};
  }
  SmallVector<Stretch, 3> stretches;
  Dim done = begin;
  for (int64_t lanes : widths) {
    if (!stretches.empty() && lanes >= stretches.back().lanes)
      continue;
    Dim next = floorDiv(end, lanes) * lanes;
    stretches.push_back({std::exchange(done, next), next, lanes});
  }
  if (stretches.back().lanes != 1)
    stretches.push_back({done, end, 1});
  return stretches;
}

void CodeBuilder::forEachVector(ArrayRef<Stretch> stretches,
                                function_ref<void(const Dim &, int64_t)> body) {
  for (const Stretch &stretch : stretches)
    loop(stretch.begin, stretch.end, stretch.lanes,
         [&](const Dim &position) { body(position, stretch.lanes); });
}

Shape CodeBuilder::delinearize(Dim number, ArrayRef<Dim> extents) {
  Shape point(extents.size());
  for (size_t loop = extents.size(); loop-- > 0;) {
    Dim outer = loop == 0 ? Dim(0) : floorDiv(number, extents[loop]);
    point[loop] = number - outer * extents[loop];
    number = outer;
  }
  return point;
}

Value CodeBuilder::getAddress(Value base, Type type, const Dim &position) {
  if (position == 0)
    return base;
  Value offset = arith::IndexCastOp::create(*this, getI64Type(), materialize(position));
  return LLVM::GEPOp::create(*this, base.getType(), type, base, offset);
}

unsigned CodeBuilder::getAlignment(Value base, Type type, const Dim &position) const {
  unsigned elementBytes = type.getIntOrFloatBitWidth() / 8;
  unsigned bytes = elementBytes;
  while (bytes < alignments.lookup(base) && position.divideExactly(2 * bytes / elementBytes))
    bytes *= 2;
  return bytes;
}

Value CodeBuilder::load(Value base, Type type, const Dim &position, int64_t lanes,
                        const Dim &stride) {
  Value first = getAddress(base, type, position);
  auto loadTogether = [&](int64_t count) -> Value {
    return LLVM::LoadOp::create(*this, getVectorType(type, count), first,
                                getAlignment(base, type, position));
  };
  auto loadApart = [&] {
    return fromLanes(lanes, [&](int64_t lane) { return load(first, type, stride * lane); });
  };
  if (lanes == 1 || stride == 0)
    return loadTogether(1);
  if (stride.isConstant())
    return stride == 1 ? loadTogether(lanes) : loadApart();

  auto branch = scf::IfOp::create(*this, getVectorType(type, lanes), equal(stride, 1),
                                  /*withElseRegion=*/true);
  InsertionGuard guard(*this);
  setInsertionPointToEnd(branch.thenBlock());
  scf::YieldOp::create(*this, loadTogether(lanes));
  setInsertionPointToEnd(branch.elseBlock());
  scf::YieldOp::create(*this, loadApart());
  return branch.getResult(0);
}

void CodeBuilder::store(Value value, Value base, const Dim &position, const Dim &stride) {
  Type type = getElementTypeOrSelf(value);
  Value first = getAddress(base, type, position);
  if (countLanes(value) == 1 || stride == 1) {
    LLVM::StoreOp::create(*this, value, first, getAlignment(base, type, position));
    return;
  }
  for (int64_t lane = 0; lane < countLanes(value); ++lane)
    store(getLane(value, lane), first, stride * lane);
}

Value CodeBuilder::pin(Value address) {
  return LLVM::InlineAsmOp::create(*this, address.getType(), address, /*asm_string=*/"", "=r,0",
                                   /*has_side_effects=*/false, /*is_align_stack=*/false,
                                   LLVM::TailCallKind::None, LLVM::AsmDialectAttr(), ArrayAttr())
      .getRes();
}

void CodeBuilder::prefetch(Value base, Type type, const Dim &position) {
  constexpr int forReading = 0;
  constexpr int intoEveryLevel = 3;
  constexpr int asData = 1;
  LLVM::Prefetch::create(*this, getAddress(base, type, position), forReading, intoEveryLevel,
                         asData);
}

Value CodeBuilder::splat(Value value, int64_t lanes) {
  if (countLanes(value) == lanes)
    return value;
  return vector::BroadcastOp::create(*this, getVectorType(value.getType(), lanes), value);
}

static Value createConstant(CodeBuilder &b, Type type, TypedAttr element) {
  if (auto vector = dyn_cast<VectorType>(type))
    element = DenseElementsAttr::get(vector, ArrayRef<Attribute>(element));
  return arith::ConstantOp::create(b, element);
}

Value CodeBuilder::number(Type type, double value) {
  Type element = getElementTypeOrSelf(type);
  if (isa<FloatType>(element))
    return createConstant(*this, type, getFloatAttr(element, value));
  APInt wide(64, static_cast<int64_t>(value), /*isSigned=*/true);
  return number(type, wide.trunc(element.getIntOrFloatBitWidth()));
}

Value CodeBuilder::number(Type type, const APInt &value) {
  return createConstant(*this, type, getIntegerAttr(getElementTypeOrSelf(type), value));
}

Value CodeBuilder::ramp(Type type, const Dim &first, const Dim &stride, int64_t lanes) {
  Value start = arith::IndexCastOp::create(*this, type, materialize(first));
  if (lanes == 1 || stride == 0)
    return start;
  SmallVector<APInt> counting;
  for (int64_t lane = 0; lane < lanes; ++lane)
    counting.push_back(APInt(64, lane).trunc(type.getIntOrFloatBitWidth()));
  auto laneNumbers = DenseElementsAttr::get(VectorType::get(lanes, type), counting);
  Value step = splat(arith::IndexCastOp::create(*this, type, materialize(stride)), lanes);
  Value steps = arith::MulIOp::create(*this, step, arith::ConstantOp::create(*this, laneNumbers));
  return arith::AddIOp::create(*this, splat(start, lanes), steps);
}

Value CodeBuilder::getLane(Value value, int64_t lane) {
  return countLanes(value) == 1 ? value : vector::ExtractOp::create(*this, value, lane);
}

Value CodeBuilder::fromLanes(int64_t lanes, function_ref<Value(int64_t)> makeLane) {
  Values elements = llvm::map_to_vector(llvm::seq(lanes), makeLane);
  if (lanes == 1)
    return elements.front();
  return vector::FromElementsOp::create(*this, VectorType::get(lanes, elements.front().getType()),
                                        elements);
}

Value CodeBuilder::multiplyAdd(Value lhs, Value rhs, Value addend) {
  int64_t lanes = countLanes(addend);
  Value left = splat(lhs, lanes);
  return LLVM::FMulAddOp::create(*this, left, splat(rhs, lanes), addend);
}

} // namespace ingot
