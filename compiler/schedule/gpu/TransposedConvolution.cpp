// overlap_add(dot(dy, w))  =>  dot(windows(pad(dy)), reverse(w))
//
// With a stride `s` the filter falls into `s` phases, each a filter of stride 1 for every `s`th
// place:
//
//   sum[u * s + t] = sum over q of dy[u - q] * w[q * s + t]
//
// The phases `t` are further columns of one product, so no zeros are put between the elements of
// `dy`.

#include "compiler/gradients/Contract.h"
#include "compiler/schedule/gpu/RewriteForGpu.h"

#include <numeric>

using namespace mlir;

namespace ingot {

namespace {

/// The formula above along one axis. With a dilation, fewer places have a phase, or `q` takes
/// longer steps through `dy`.
struct Phases {
  Phases(TensorBuilder &b, const OverlapAxis &axis);

  /// How many `t` there are, and how far apart their places lie.
  int64_t count, spacing;
  /// How many `q` there are, and their step.
  Dim taps;
  int64_t tapStep;
  /// The range of `u`.
  Dim first, size;
};

} // namespace

Phases::Phases(TensorBuilder &b, const OverlapAxis &axis)
    : spacing(std::gcd(axis.stride, axis.dilation)), tapStep(axis.dilation / spacing) {
  int64_t period = axis.stride / spacing;
  count = std::clamp<int64_t>(axis.windowSize.getConstantOr(period), 1, period);
  taps = b.ceilDiv(axis.windowSize, count);
  first = b.floorDiv(axis.start, axis.stride);
  size = axis.stride == 1 ? axis.size : b.ceilDiv(axis.start + axis.size, axis.stride) - first;
}

/// Otherwise each phase would need windows of its own.
static bool hasPhases(const OverlapAxis &axis) {
  return axis.stride % axis.dilation == 0 || axis.dilation % axis.stride == 0;
}

static int64_t findAxis(const Labelled &x, int64_t label) {
  return llvm::find(x.labels, label) - x.labels.begin();
}

/// Whether `x` has the `count` labels from `own` on, and none of as many from `foreign` on.
static bool hasOnly(const Labelled &x, int64_t own, int64_t foreign, int64_t count) {
  return llvm::all_of(llvm::seq(count), [&](int64_t i) {
    return llvm::is_contained(x.labels, own + i) && !llvm::is_contained(x.labels, foreign + i);
  });
}

/// A slice that may reach beyond `x`, and has zeros there.
static Tensor sliceWithZeros(Tensor x, ArrayRef<Dim> starts, ArrayRef<Dim> sizes) {
  TensorBuilder &b = x.getBuilder();
  Shape skipped, kept, before, after;
  for (auto [whole, start, size] : llvm::zip_equal(x.getShape(), starts, sizes)) {
    bool isWhole = start == 0 && size == whole;
    skipped.push_back(isWhole ? 0 : b.min(b.max(start, 0), whole));
    before.push_back(isWhole ? 0 : b.min(b.max(-start, 0), size));
    kept.push_back(b.min(whole - skipped.back(), size - before.back()));
    after.push_back(size - before.back() - kept.back());
  }
  return pad(slice(x, skipped, kept), before, after, b.scalar(x.getElementType(), 0));
}

/// Turns the axis with the label `firstLabel + i` into `u`, and follows it with a reversed `q`.
static Labelled slideOver(Labelled dy, ArrayRef<Phases> axes, int64_t firstLabel,
                          int64_t firstTapLabel) {
  TensorBuilder &b = dy.tensor.getBuilder();
  Shape sizes = dy.tensor.getShape();
  Shape starts(sizes.size(), 0);
  for (auto [i, phases] : llvm::enumerate(axes)) {
    int64_t axis = findAxis(dy, firstLabel + i);
    Dim reach = b.max(phases.taps - 1, 0) * phases.tapStep;
    starts[axis] = phases.first - reach;
    sizes[axis] = phases.size + reach;
  }
  dy.tensor = sliceWithZeros(dy.tensor, starts, sizes);

  for (auto [i, phases] : llvm::enumerate(axes)) {
    int64_t axis = findAxis(dy, firstLabel + i);
    dy.tensor = windows(dy.tensor, {axis, {1}, {phases.tapStep}}, phases.size, phases.taps);
    dy.labels.insert(dy.labels.begin() + axis + 1, firstTapLabel + i);
  }
  return dy;
}

/// Turns the axis with the label `firstLabel + i` into `t`, and puts a reversed `q` before it.
static Labelled splitIntoPhases(Labelled filter, ArrayRef<Phases> axes, int64_t firstLabel,
                                int64_t firstTapLabel) {
  Shape sizes = filter.tensor.getShape();
  for (auto [i, phases] : llvm::enumerate(axes))
    sizes[findAxis(filter, firstLabel + i)] = phases.taps * phases.count;
  filter.tensor = sliceWithZeros(filter.tensor, Shape(sizes.size(), 0), sizes);

  for (auto [i, phases] : llvm::enumerate(axes)) {
    int64_t axis = findAxis(filter, firstLabel + i);
    Tensor split =
        windows(filter.tensor, {axis, {phases.count}, {1}}, phases.taps, Dim(phases.count));
    filter.tensor = reverse(split, axis);
    filter.labels.insert(filter.labels.begin() + axis, firstTapLabel + i);
  }
  return filter;
}

/// From `[..., u, t, ...]` to the needed places.
static Tensor interleave(Tensor product, int64_t firstAxis, ArrayRef<OverlapAxis> axes,
                         ArrayRef<Phases> allPhases) {
  Shape shape = product.getShape();
  Dim *firstPhase = shape.begin() + firstAxis + axes.size();
  shape.erase(firstPhase, firstPhase + axes.size());
  Shape starts(shape.size(), 0);
  Shape sizes = shape;
  Sliding sliding{firstAxis};
  for (auto [i, axis, phases] : llvm::enumerate(axes, allPhases)) {
    shape[firstAxis + i] *= axis.stride;
    starts[firstAxis + i] = axis.start - phases.first * axis.stride;
    sizes[firstAxis + i] = axis.size;
    sliding.strides.push_back(axis.stride);
    sliding.dilations.push_back(phases.spacing);
  }
  return slice(overlapAdd(product, sliding, shape), starts, sizes);
}

Tensor addOverlapsByConvolving(Tensor windows, int64_t firstAxis, ArrayRef<OverlapAxis> axes) {
  TensorBuilder &b = windows.getBuilder();
  auto product = windows.getValue().getDefiningOp<DotOp>();
  if (!product || !llvm::all_of(axes, hasPhases))
    return {};
  int64_t count = std::ssize(axes);
  int64_t firstWithin = firstAxis + count;
  Labelled dy{b.wrap(product.getLhs()), llvm::to_vector(product.getLhsLabels())};
  Labelled filter{b.wrap(product.getRhs()), llvm::to_vector(product.getRhsLabels())};
  if (!hasOnly(dy, firstAxis, firstWithin, count))
    std::swap(dy, filter);
  if (!hasOnly(dy, firstAxis, firstWithin, count) ||
      !hasOnly(filter, firstWithin, firstAxis, count))
    return {};

  auto phases =
      llvm::map_to_vector<3>(axes, [&](const OverlapAxis &axis) { return Phases(b, axis); });
  int64_t firstTapLabel = std::ssize(dy.labels) + std::ssize(filter.labels);
  dy = slideOver(dy, phases, firstAxis, firstTapLabel);
  filter = splitIntoPhases(filter, phases, firstWithin, firstTapLabel);
  SmallVector<int64_t> labels = llvm::to_vector(llvm::seq(windows.getRank()));
  if (llvm::any_of(axes, [](const OverlapAxis &axis) { return axis.stride != 1; }))
    return interleave(contract(dy, filter, labels), firstAxis, axes, phases);

  // Without its single phases, the product is the sum itself and can have an epilogue.
  Shape shape = filter.tensor.getShape();
  for (int64_t label : llvm::seq(firstWithin, firstWithin + count)) {
    shape.erase(shape.begin() + findAxis(filter, label));
    llvm::erase(filter.labels, label);
    llvm::erase(labels, label);
  }
  filter.tensor = reshape(filter.tensor, shape);
  return contract(dy, filter, labels);
}

} // namespace ingot
