// The gradient of a pooling with padding is cropped before a convolution takes it:
//
//   dot(windows(x), crop(unpool(dy)))      =>  dot(windows(pad(x)), unpool(dy'))
//   overlap_add(dot(crop(unpool(dy)), w))  =>  crop(overlap_add(dot(unpool(dy'), w)))
//
// In dy', a window whose winner is in the padding has a zero.

#include "compiler/schedule/PooledGradient.h"
#include "dialects/ingot/TensorBuilder.h"
#include "dialects/plan/Placement.h"

using namespace mlir;

namespace ingot {

template <typename WindowOp>
static Sliding getSliding(WindowOp op) {
  return {1, llvm::to_vector(op.getStrides()), llvm::to_vector(op.getDilations())};
}

static bool cropsOnlyPixels(TensorBuilder &b, SliceOp crop) {
  Shape whole = b.getShape(crop.getInput());
  Shape part = b.getShape(crop);
  return whole.front() == part.front() && whole.back() == part.back() && hasStaticSample(crop) &&
         llvm::all_of(crop.getStaticStarts(), [](int64_t start) { return start >= 0; }) &&
         llvm::all_of(crop.getStaticSteps(), [](int64_t step) { return step == 1; });
}

static Tensor unpoolInsideCrop(TensorBuilder &b, Unpooling unpooling, SliceOp crop) {
  Type type = b.getIntegerType(32, /*isSigned=*/false);
  auto shares = unpooling.sum.getInput().getDefiningOp<SelectOp>();
  Shape shape = b.getShape(shares);
  Sliding sliding = getSliding(unpooling.sum);
  int64_t axes = std::ssize(sliding.strides);
  SmallVector<int64_t> pooledAxes = llvm::to_vector(llvm::seq(axes + 1));
  pooledAxes.push_back(2 * axes + 1);
  Shape pooled = llvm::map_to_vector<4>(pooledAxes, [&](int64_t axis) { return shape[axis]; });
  Tensor gradient = reshape(b.wrap(unpooling.gradient), pooled);
  Tensor place = convert(reshape(b.wrap(unpooling.winners), pooled), type);
  for (int64_t axis = axes; axis > 0; --axis) {
    Tensor places = b.fromDim(shape[axes + axis], type);
    Tensor pixel = b.iota(pooled, axis, type) * b.integer(type, sliding.strides[axis - 1]) +
                   place % places * b.integer(type, sliding.dilations[axis - 1]);
    // Before the crop, the difference wraps.
    Tensor inCrop = pixel - b.integer(type, crop.getStaticStarts()[axis]);
    gradient = select(inCrop < b.integer(type, crop.getType().getDimSize(axis)), gradient, 0);
    place = place / places;
  }
  Tensor spread = broadcast(gradient, shape, pooledAxes);
  return overlapAdd(select(b.wrap(shares.getCondition()), spread, 0), sliding,
                    b.getShape(unpooling.sum));
}

namespace {

/// What a convolution's image lacks for giving a result of the size before the crop.
struct Margins {
  Margins(SliceOp crop, const Sliding &sliding, ArrayRef<Dim> image, ArrayRef<Dim> patches);

  Shape counts, taps, before, after, padded;
};

} // namespace

Margins::Margins(SliceOp crop, const Sliding &sliding, ArrayRef<Dim> image, ArrayRef<Dim> patches)
    : before(image.size(), 0), after(image.size(), 0), padded(image) {
  size_t axes = sliding.strides.size();
  for (size_t axis = 1; axis <= axes; ++axis) {
    int64_t stride = sliding.strides[axis - 1];
    counts.push_back(crop.getInput().getType().getDimSize(axis));
    taps.push_back(patches[axes + axis]);
    before[axis] = crop.getStaticStarts()[axis] * stride;
    Dim reach = (counts.back() - 1) * stride + (taps.back() - 1) * sliding.dilations[axis - 1] + 1;
    after[axis] = std::max<int64_t>((reach - before[axis] - image[axis]).getConstantTerm(), 0);
    padded[axis] += before[axis] + after[axis];
  }
}

static void replaceIfAlike(Operation *op, Tensor replacement) {
  if (replacement.getType() == op->getResult(0).getType())
    op->getResult(0).replaceAllUsesWith(replacement.getValue());
}

static void uncropUser(DotOp user, SliceOp crop, Tensor unpooled) {
  TensorBuilder b(user.getLoc(), user);
  b.attributeTo(user);
  unpooled = b.wrap(unpooled.getValue());
  int64_t rank = user.getType().getRank();
  if (WindowsOp patches = findPatches(user); patches && user.getRhs() == crop) {
    Tensor image = b.wrap(patches.getInput());
    Margins margins(crop, getSliding(patches), image.getShape(), b.getShape(patches));
    Tensor padded = pad(image, margins.before, margins.after, b.scalar(image.getElementType(), 0));
    Tensor more = windows(padded, getSliding(patches), margins.counts, margins.taps);
    return replaceIfAlike(user,
                          dot(more, user.getLhsLabels(), unpooled, user.getRhsLabels(), rank));
  }
  auto sum = user->hasOneUse() ? dyn_cast<OverlapAddOp>(*user->user_begin()) : OverlapAddOp();
  if (!sum || findPatchGradient(sum) != user || user.getLhs() != crop)
    return;
  b.setInsertionPoint(sum);
  Shape image = b.getShape(sum);
  Margins margins(crop, getSliding(sum), image, b.getShape(user));
  Tensor more =
      dot(unpooled, user.getLhsLabels(), b.wrap(user.getRhs()), user.getRhsLabels(), rank);
  replaceIfAlike(sum,
                 slice(overlapAdd(more, getSliding(sum), margins.padded), margins.before, image));
}

void uncropPooledGradients(func::FuncOp entry) {
  SmallVector<SliceOp> crops;
  entry.walk([&](SliceOp crop) {
    if (crop.getInput().getDefiningOp<OverlapAddOp>() && !plan::isOnGpu(crop.getResult()))
      crops.push_back(crop);
  });
  for (SliceOp crop : crops) {
    SmallVector<DotOp> users;
    for (Operation *user : crop->getUsers())
      if (isa<DotOp>(user))
        users.push_back(cast<DotOp>(user));
    TensorBuilder b(crop.getLoc(), crop);
    b.attributeTo(crop);
    std::optional<Unpooling> unpooling =
        Unpooling::match(crop.getInput(), [&](Value tensor) { return b.getShape(tensor); });
    if (users.empty() || !unpooling || !cropsOnlyPixels(b, crop))
      continue;
    Tensor unpooled = unpoolInsideCrop(b, *unpooling, crop);
    for (DotOp user : users)
      uncropUser(user, crop, unpooled);
  }
}

} // namespace ingot
