#include "compiler/gradients/Cotangent.h"

using namespace mlir;

namespace ingot {

void Cotangent::add(Cotangent other) {
  if (isZero()) {
    *this = std::move(other);
    return;
  }
  if (other.dense)
    add(other.dense);
  slices.append(other.slices);
  rows.append(other.rows);
  collected.append(other.collected);
  lists.append(other.lists);
  slots.append(other.slots);
}

Cotangent Cotangent::takeAccumulator() {
  Cotangent accumulator;
  std::swap(accumulator.dense, dense);
  std::swap(accumulator.collected, collected);
  std::swap(accumulator.lists, lists);
  return accumulator;
}

/// The slices joined along `axis`, if they cover `shape` exactly once, as after a split; or null.
static Tensor joinAlong(int64_t axis, ArrayRef<Cotangent::Slice> slices, ArrayRef<Dim> shape) {
  SmallVector<std::pair<int64_t, const Cotangent::Slice *>> ordered;
  for (const Cotangent::Slice &part : slices)
    ordered.emplace_back(part.starts[axis].getConstantTerm(), &part);
  // Run-time starts tie. The backward sweep has met the parts of a split last to first.
  llvm::sort(ordered, [](const auto &lhs, const auto &rhs) {
    return lhs.first != rhs.first ? lhs.first < rhs.first : lhs.second > rhs.second;
  });
  SmallVector<Tensor> parts;
  Dim end = 0;
  for (const Cotangent::Slice *part : llvm::make_second_range(ordered)) {
    Shape sizes = part->values.getShape();
    Dim length = std::exchange(sizes[axis], shape[axis]);
    if (ArrayRef(sizes) != shape || part->starts[axis] != end ||
        !llvm::all_of(part->steps, [](const Dim &step) { return step == 1; }))
      return {};
    parts.push_back(part->values);
    end += length;
  }
  return end == shape[axis] ? concat(parts, axis) : Tensor();
}

static Tensor join(ArrayRef<Cotangent::Slice> slices, ArrayRef<Dim> shape) {
  if (slices.size() < 2)
    return {};
  for (int64_t axis : llvm::seq(std::ssize(shape)))
    if (Tensor joined = joinAlong(axis, slices, shape))
      return joined;
  return {};
}

Tensor Cotangent::toDense(TensorBuilder &b, ArrayRef<Dim> shape, Type elementType) const {
  Tensor sum = dense;
  auto getSum = [&] { return sum ? sum : b.full(shape, elementType, 0); };
  if (Tensor joined = join(slices, shape)) {
    sum = sum ? sum + joined : joined;
  } else {
    for (const auto &[values, starts, steps] : slices) {
      Tensor total = sum ? slice(sum, starts, values.getShape(), steps) + values : values;
      sum = updateSlice(getSum(), total, starts, steps);
    }
  }
  for (const Rows &term : rows)
    sum = scatter(Combiner::Add, getSum(), term.indices, term.values, term.axis);
  for (const auto &[indices, values] : collected) {
    Tensor numbers = reshape(indices, {values.getDim(0)});
    sum = scatter(Combiner::Add, getSum(), numbers, values, 0);
  }
  return reshape(getSum(), shape);
}

Cotangent::CollectedRows Cotangent::toRows(TensorBuilder &b, ArrayRef<Dim> shape,
                                           Type elementType) const {
  if (dense || !slices.empty() || llvm::any_of(rows, [](Rows term) { return term.axis != 0; }))
    return {b.iota({shape.front()}, 0, b.getI64Type()), toDense(b, shape, elementType)};

  Shape flat(shape);
  if (isZero()) {
    flat.front() = 0;
    return {b.full({0}, b.getI64Type(), 0), b.full(flat, elementType, 0)};
  }
  SmallVector<Tensor> indices;
  SmallVector<Tensor> values;
  for (const CollectedRows &term : collected) {
    indices.push_back(term.indices);
    values.push_back(term.values);
  }
  for (const Rows &term : llvm::reverse(rows)) {
    flat.front() = term.indices.getSize();
    indices.push_back(reshape(term.indices, {flat.front()}));
    values.push_back(reshape(term.values, flat));
  }
  return {concat(indices, 0), concat(values, 0)};
}

Value Cotangent::toList(TensorBuilder &b, Type type) const {
  Value sum;
  for (Value list : lists) {
    Value term = castTo(b, list, type);
    sum = sum ? b.createPlaced<ListSumOp>(sum, term) : term;
  }
  if (!sum)
    sum = b.createPlaced<EmptyListOp>(type);
  for (const auto &[slot, element] : slots)
    sum = addToSlot(b, sum, slot, element);
  return sum;
}

} // namespace ingot
