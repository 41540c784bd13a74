// Ops that reduce the slices that have the same id.

#include "compiler/library/indexing/Families.h"
#include "compiler/library/indexing/Ordering.h"
#include "compiler/library/indexing/Segments.h"
#include "compiler/library/support/Indexing.h"
#include "compiler/library/support/ShapeChecks.h"
#include "compiler/library/support/ValueChecks.h"

using namespace mlir;

namespace ingot {

/// An empty segment's maximum or minimum is finite in TensorFlow.
static TypedAttr getEmptySegment(Combiner combiner, Type type) {
  TypedAttr identity = getIdentity(combiner, type);
  auto real = dyn_cast<FloatAttr>(identity);
  if (!real || !real.getValue().isInfinity())
    return identity;
  APFloat infinity = real.getValue();
  return FloatAttr::get(type, APFloat::getLargest(infinity.getSemantics(), infinity.isNegative()));
}

/// A slice with a negative id is left out.
static Tensor buildUnsortedSegments(OpContext &op, Combiner combiner) {
  TensorBuilder &b = op.builder();
  Tensor data = op.input("data");
  Tensor ids = op.input("segment_ids");
  matchSlices(data, ids);
  Dim count = toCount(op.input("num_segments"), "the number of segments");
  Shape shape = getSegmentsShape(data, ids, count);
  checkElements(ids, convert(ids, b.getI64Type()) >= b.fromDim(count, b.getI64Type()),
                "the segment id {} is not below {}", {count});

  Tensor empty = broadcast(b.scalar(getEmptySegment(combiner, data.getElementType())), shape);
  return scatter(combiner, empty, ids, data, 0);
}

static Tensor buildSortedSegmentsV2(OpContext &op, Combiner combiner) {
  Tensor result = buildUnsortedSegments(op, combiner);
  checkSortedIds(op.input("segment_ids"), result.getDim(0));
  return result;
}

namespace {

/// The inputs of an op whose last id tells how many segments there are.
struct SortedSegments {
  explicit SortedSegments(OpContext &op) : data(op.input("data")), ids(op.input("segment_ids")) {
    matchSlices(data, ids);
    requireRank(ids, 1, "the segment ids");
    checkSorted(ids, "the segment ids");
    // The first and the last then speak for all.
    Dim one = op.builder().min(ids.getDim(0), 1);
    count = countSegments(sliceAxis(ids, 0, ids.getDim(0) - one, one));
    checkIndices(sliceAxis(ids, 0, 0, one), count, "segment id");
  }

  Tensor data;
  Tensor ids;
  Dim count;
};

} // namespace

/// Here the maximum or minimum of an empty segment is 0.
static Tensor buildSortedSegments(OpContext &op, Combiner combiner) {
  auto [data, ids, count] = SortedSegments(op);
  Tensor identity = op.builder().scalar(getIdentity(combiner, data.getElementType()));
  Tensor start = broadcast(identity, getSegmentsShape(data, ids, count));
  if (combiner == Combiner::Max || combiner == Combiner::Min)
    start = select(spreadOverSlices(findEach(ids, count), start), start, 0);
  return scatter(combiner, start, ids, data, 0);
}

static Tensor buildSegmentMean(OpContext &op) {
  auto [data, ids, count] = SortedSegments(op);
  Tensor sums = sumSegments(toWorkingType(data), ids, count);
  Tensor sizes = convert(maximum(countEach(ids, count), 1), sums.getElementType());
  return convert(sums / spreadOverSlices(sizes, sums), data.getElementType());
}

static void addSegmentReduction(OpTable &table, StringRef name, Combiner combiner) {
  StringRef counted = "(data: T, segment_ids: Tindices, num_segments: Tnumsegments)";
  table.add("Segment" + name + "(data: T, segment_ids: Tindices)", "T: numeric, Tindices: index",
            [=](OpContext &op) { return buildSortedSegments(op, combiner); });
  table.add("Segment" + name + "V2" + counted,
            "T: numeric, Tindices: index, Tnumsegments: index = int32",
            [=](OpContext &op) { return buildSortedSegmentsV2(op, combiner); });
  table.add("UnsortedSegment" + name + counted,
            "T: numeric, Tindices: int16|index, Tnumsegments: index = int32",
            [=](OpContext &op) { return buildUnsortedSegments(op, combiner); });
}

void addSegmentOps(OpTable &table) {
  addSegmentReduction(table, "Sum", Combiner::Add);
  addSegmentReduction(table, "Prod", Combiner::Mul);
  addSegmentReduction(table, "Max", Combiner::Max);
  addSegmentReduction(table, "Min", Combiner::Min);
  table.add("SegmentMean(data: T, segment_ids: Tindices)", "T: numeric, Tindices: index",
            buildSegmentMean);
}

} // namespace ingot
