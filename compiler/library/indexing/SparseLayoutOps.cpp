// Ops that move the entries of sparse tensors without changing their values.

#include "compiler/library/indexing/Coordinates.h"
#include "compiler/library/indexing/Families.h"
#include "compiler/library/indexing/Ordering.h"
#include "compiler/library/indexing/Segments.h"
#include "compiler/library/indexing/SparseTensor.h"
#include "compiler/library/support/Axes.h"
#include "compiler/library/support/Indexing.h"
#include "compiler/library/support/ShapeArithmetic.h"
#include "compiler/library/support/ShapeChecks.h"
#include "compiler/library/support/ValueChecks.h"
#include "dialects/ingot/ControlFlow.h"

using namespace mlir;

namespace ingot {

/// The indices of a vector may be a vector or a scalar, and one value may stand for all.
static Tensor buildSparseToDense(OpContext &op) {
  Tensor indices = op.input("sparse_indices");
  if (indices.getRank() < 2)
    indices = reshape(indices, {indices.getSize(), 1});
  Tensor values = op.input("sparse_values");
  if (values.getRank() == 0)
    values = broadcast(values, {indices.getDim(0)});
  SparseTensor x = readSparse(indices, values, op.input("output_shape"));
  requireFits(op.builder(), x.shape, op.type("T"));
  if (op.flag("validate_indices"))
    x.checkOrder();
  Tensor filler = toScalar(op.input("default_value"), "the default value");
  Tensor dense = broadcast(filler, {product(x.shape)});
  return reshape(scatter(Combiner::Replace, dense, x.getPositions(), x.values, 0), x.shape);
}

static Results buildSparseReorder(OpContext &op) {
  SparseTensor x = readSparse(op.input(0), op.input(1), op.input(2)).sorted();
  return {x.coordinates, x.values};
}

/// `wanted`, in which one size may be -1, for as many elements as `shape` has.
static Shape completeShape(TensorBuilder &b, const Shape &wanted, const Shape &shape) {
  Shape given = wanted;
  Dim openCount = 0;
  for (Dim &size : given) {
    openCount += b.select(b.equal(size, -1), 1, 0);
    size = b.select(b.equal(size, -1), 1, size);
  }
  requireNonNegative(b, given, "the new shape");
  requireFits(b, given, b.getI8Type());
  Dim missing = b.floorDiv(product(shape), product(given));
  Shape complete = wanted;
  for (Dim &size : complete)
    size = b.select(b.equal(size, -1), missing, size);
  require(b, b.both(b.atMost(openCount, 1), b.equal(product(complete), product(shape))),
          "the shape {} cannot become {}", {shape, wanted});
  return complete;
}

static Results buildSparseReshape(OpContext &op) {
  TensorBuilder &b = op.builder();
  SparseTensor x = readSparse(op.input("input_indices"), {}, op.input("input_shape"));
  Shape shape = completeShape(b, toDims(op.input("new_shape"), "the new shape"), x.shape);
  return {toCoordinates(x.getPositions(), shape), fromSizes(b, shape, b.getI64Type())};
}

/// `offsets` for each entry of `x`.
static Tensor repeatForEntries(const Shape &offsets, const SparseTensor &x) {
  TensorBuilder &b = x.coordinates.getBuilder();
  return broadcast(fromSizes(b, offsets, b.getI64Type()), x.coordinates.getShape());
}

static SmallVector<Tensor> buildSparseConcat(OpContext &op) {
  TensorBuilder &b = op.builder();
  SmallVector<SparseTensor, 2> parts;
  for (auto [indices, values, shape] :
       llvm::zip_equal(op.inputs("indices"), op.inputs("values"), op.inputs("shapes")))
    parts.push_back(readSparse(indices, values, shape));
  int64_t axis = resolveAxis(op.integer("concat_dim"), parts.front().getRank());

  Shape offsets(parts.front().getRank(), 0);
  SmallVector<Tensor> coordinates;
  SmallVector<Tensor> values;
  for (const SparseTensor &part : parts) {
    Shape expected = parts.front().shape;
    if (axis < part.getRank())
      expected[axis] = part.shape[axis];
    require(b, areEqual(b, part.shape, expected),
            "the shapes {} and {} must be equal, except along axis {}",
            {parts.front().shape, part.shape, Dim(axis)});
    coordinates.push_back(part.coordinates + repeatForEntries(offsets, part));
    values.push_back(part.values);
    offsets[axis] += part.shape[axis];
  }
  SparseTensor joined = {concat(coordinates, 0), concat(values, 0), parts.front().shape};
  joined.shape[axis] = offsets[axis];
  requireFits(b, joined.shape, b.getI8Type());
  return joined.sorted().getParts();
}

/// The part of `x` that has `shape`, from `starts` on. Its entries keep their order.
static SparseTensor sliceSparse(const SparseTensor &x, const Shape &starts, const Shape &shape) {
  Tensor moved = x.coordinates - repeatForEntries(starts, x);
  Tensor isInside = reduce(Combiner::Min, (moved >= 0) & (moved < repeatForEntries(shape, x)), {1});
  return SparseTensor{moved, x.values, shape}.takeEntries(positionsOf(isInside));
}

static SmallVector<Tensor> buildSparseSlice(OpContext &op) {
  TensorBuilder &b = op.builder();
  SparseTensor x = readSparse(op.input("indices"), op.input("values"), op.input("shape"));
  Shape starts = toDims(op.input("start"), {x.getRank()}, "the start");
  Shape sizes = toDims(op.input("size"), {x.getRank()}, "the size");
  requireNonNegative(b, sizes, "the slice");
  for (auto [size, start, whole] : llvm::zip_equal(sizes, starts, x.shape))
    size = b.min(size, b.max(whole - start, 0));
  return sliceSparse(x, starts, sizes).getParts();
}

/// Gives all the indices, then all the values, then all the shapes. The first parts are the longer.
static SmallVector<Tensor> buildSparseSplit(OpContext &op) {
  constexpr int64_t maxParts = 1 << 10;
  TensorBuilder &b = op.builder();
  int64_t count = op.integer("num_split");
  if (count < 1 || count > maxParts)
    op.field("num_split").refuse("from 1 to " + std::to_string(maxParts));
  SparseTensor x = readSparse(op.input("indices"), op.input("values"), op.input("shape"));
  Axis axis(op.input("split_dim"), x.getRank());
  Dim whole = axis.pick(x.shape);
  require(b, b.atMost(count, whole), "an axis of size {} cannot be split into {} parts",
          {whole, Dim(count)});

  SmallVector<Tensor> results(3 * count);
  Dim start = 0;
  for (int64_t part : llvm::seq(count)) {
    Dim size = b.ceilDiv(whole - start, count - part);
    SparseTensor piece =
        sliceSparse(x, axis.replace(Shape(x.getRank(), 0), {start}), axis.replace(x.shape, {size}));
    for (auto [kind, tensor] : llvm::enumerate(piece.getParts()))
      results[kind * count + part] = tensor;
    start += size;
  }
  return results;
}

/// Sorts the entries by their rows alone, with one added at the start of each empty row.
/// Gives the indices, the values, and where each old entry has gone.
static Values addEntries(Tensor indices, Tensor values, Tensor isEmpty, Tensor filler) {
  TensorBuilder &b = indices.getBuilder();
  Type type = b.getI64Type();
  Tensor added = pad(findTrue(isEmpty), {0, 0}, {0, indices.getDim(1) - 1}, b.integer(type, 0));
  Tensor allIndices = concat({indices, added}, 0);
  Tensor allValues = concat({values, broadcast(filler, {added.getDim(0)})}, 0);

  Tensor order = sortOrder(getColumn(allIndices, 0));
  Tensor newPlaces = scatter(Combiner::Replace, b.full(values.getShape(), type, 0), order,
                             b.iota(order.getShape(), 0, type), 0);
  return getValues({pick(allIndices, order, 0), pick(allValues, order, 0), newPlaces});
}

/// Whether the vector `x` has a step down.
static Value isUnsorted(Tensor x) {
  Dim start = x.getBuilder().min(x.getDim(0), 1);
  Dim steps = x.getDim(0) - start;
  return anyOf(sliceAxis(x, 0, start, steps) < sliceAxis(x, 0, 0, steps));
}

static SmallVector<Tensor> fillEmptyRows(OpContext &op, Tensor indices, const Dim &rowCount) {
  TensorBuilder &b = op.builder();
  Tensor values = op.input("values");
  matchEntries(indices, values);
  requireFits(b, {rowCount}, b.getI64Type());
  Tensor rows = getColumn(indices, 0);
  checkIndices(rows, rowCount, "row");
  Tensor filler = toScalar(op.input("default_value"), "the default value");

  Tensor isEmpty = ~findEach(rows, rowCount);
  Values filled = createIf(
      b, b.either(anyOf(isEmpty), isUnsorted(rows)),
      [&] { return addEntries(indices, values, isEmpty, filler); },
      [&] { return getValues({indices, values, b.iota(values.getShape(), 0, b.getI64Type())}); });
  return {b.wrap(filled[0]), b.wrap(filled[1]), isEmpty, b.wrap(filled[2])};
}

static SmallVector<Tensor> buildSparseFillEmptyRows(OpContext &op) {
  Tensor indices = op.input("indices");
  Tensor shape = op.input("dense_shape");
  requireRank(indices, 2, "the indices");
  shape = requireShape(shape, {indices.getDim(1)}, "the dense shape");
  require(op.builder(), op.builder().less(0, shape.getDim(0)),
          "a sparse scalar has no rows to fill");
  return fillEmptyRows(op, indices, toCount(getColumn(shape, 0), "the number of rows"));
}

static SmallVector<Tensor> buildRaggedFillEmptyRows(OpContext &op) {
  requireRank(op.input("value_rowids"), 1, "the rows");
  SmallVector<Tensor> results = fillEmptyRows(op, joinColumns({op.input("value_rowids")}),
                                              toCount(op.input("nrows"), "the number of rows"));
  results.front() = flatten(results.front());
  return results;
}

static Results buildFillEmptyRowsGrad(OpContext &op) {
  Tensor places = op.input("reverse_index_map");
  Tensor gradient = op.input("grad_values");
  requireRank(places, 1, "the map of indices");
  requireRank(gradient, 1, "the gradient");
  checkIndices(places, gradient.getDim(0));
  Tensor isAdded = ~findEach(places, gradient.getDim(0));
  return {pick(gradient, places, 0), reduceAll(Combiner::Add, select(isAdded, gradient, 0))};
}

void addSparseLayoutOps(OpTable &table) {
  StringRef toSparse = " -> output_indices, output_values, output_shape";
  table.add("SparseToDense(sparse_indices: Tindices, output_shape: Tindices, sparse_values: T, "
            "default_value: T)",
            "T: any, Tindices: index, validate_indices: bool = true", buildSparseToDense);
  table.add("SparseReorder(input_indices: int64, input_values: T, input_shape: int64) "
            "-> output_indices, output_values",
            "T: any", buildSparseReorder);
  table.add("SparseReshape(input_indices: int64, input_shape: int64, new_shape: int64) "
            "-> output_indices, output_shape",
            "", buildSparseReshape);
  table.add("SparseConcat(indices: N*int64, values: N*T, shapes: N*int64)" + toSparse,
            "T: any, concat_dim: int", buildSparseConcat);
  table.add("SparseSlice(indices: int64, values: T, shape: int64, start: int64, size: int64)" +
                toSparse,
            "T: any", buildSparseSlice);
  table.add("SparseSplit(split_dim: int64, indices: int64, values: T, shape: int64)" + toSparse,
            "T: any, num_split: int", buildSparseSplit);

  table.add("SparseFillEmptyRows(indices: int64, values: T, dense_shape: int64, default_value: T) "
            "-> output_indices, output_values, empty_row_indicator, reverse_index_map",
            "T: any", buildSparseFillEmptyRows);
  table.add("RaggedFillEmptyRows(value_rowids: int64, values: T, nrows: int64, default_value: T) "
            "-> output_value_rowids, output_values, empty_row_indicator, reverse_index_map",
            "T: any", buildRaggedFillEmptyRows);
  for (StringRef name : {"SparseFillEmptyRowsGrad", "RaggedFillEmptyRowsGrad"})
    table.add(name + "(reverse_index_map: int64, grad_values: T) -> d_values, d_default_value",
              "T: numeric", buildFillEmptyRowsGrad);
}

} // namespace ingot
