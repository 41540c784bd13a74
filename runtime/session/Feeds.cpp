#include "runtime/session/Feeds.h"

#include "runtime/support/Error.h"
#include "runtime/support/Tensors.h"

#include <algorithm>
#include <cstring>

namespace ingot::runtime {

static Shape shapeOf(const DLTensor &tensor) {
  return {tensor.shape, static_cast<size_t>(tensor.ndim)};
}

static IngotElementType typeOf(const DLTensor &tensor) {
  return {tensor.dtype.code, tensor.dtype.bits};
}

const char *startOf(const DLTensor &tensor) {
  return tensor.data ? static_cast<const char *>(tensor.data) + tensor.byte_offset : nullptr;
}

//===----------------------------------------------------------------------===//
// Checks
//===----------------------------------------------------------------------===//

/// "[batch, ?, 3]"
static std::string expectedShapeText(const TensorSpec &spec) {
  std::string text = "[";
  for (size_t axis = 0; axis < spec.shape.size(); ++axis) {
    text += axis == 0 ? "" : ", ";
    if (spec.shape[axis] != dynamicSize)
      text += std::to_string(spec.shape[axis]);
    else
      text += spec.axisNames[axis].empty() ? "?" : spec.axisNames[axis];
  }
  return text + "]";
}

static bool fits(Shape shape, const TensorSpec &spec) {
  return std::ranges::equal(shape, spec.shape, [](int64_t size, int64_t expected) {
    return size == expected || expected == dynamicSize;
  });
}

/// Read as an integer, since the caller's value need not be one of this `DLDeviceType`'s.
static int32_t deviceTypeOf(const DLTensor &tensor) {
  int32_t deviceType = 0;
  std::memcpy(&deviceType, &tensor.device.device_type, sizeof deviceType);
  return deviceType;
}

bool isOnGpu(const DLTensor &tensor) { return deviceTypeOf(tensor) == kDLCUDA; }

void checkTensor(const DLTensor &tensor, const TensorSpec &spec, std::string_view role,
                 bool mayBeOnGpu) {
  constexpr int32_t largestPlausibleRank = 64;
  auto refuse = [&](std::initializer_list<Piece> problem) {
    throw Error(IngotInvalidArgument, {role, " '", spec.name, "' ", join(problem)});
  };
  int32_t device = deviceTypeOf(tensor);
  if (device != kDLCPU && device != kDLCUDAHost && !(mayBeOnGpu && device == kDLCUDA))
    refuse({"must be in host memory (device type 1)", mayBeOnGpu ? " or on the GPU (2)" : "",
            ", but has device type ", device});
  if (typeOf(tensor) != spec.type)
    refuse({"must be ", nameOf(spec.type), ", but is ", nameOf(typeOf(tensor))});
  if (tensor.dtype.lanes != 1)
    refuse({"must have 1 lane, but has ", tensor.dtype.lanes});
  if (tensor.ndim < 0 || tensor.ndim > std::max(largestPlausibleRank, spec.rank()))
    refuse({"must have shape ", expectedShapeText(spec), ", but has rank ", tensor.ndim});
  if (tensor.ndim > 0 && !tensor.shape)
    refuse({"has a null shape"});

  Shape shape = shapeOf(tensor);
  if (!fits(shape, spec))
    refuse({"must have shape ", expectedShapeText(spec), ", but has ", shapeText(shape)});
  int64_t bytes = checkedByteCount(shape, spec.type);
  if (bytes < 0)
    refuse({"has the impossible shape ", shapeText(shape)});
  if (bytes > 0 && !tensor.data)
    refuse({"has null data"});
}

/// Compares one named axis with the first axis of that name.
static void checkNamedAxis(const EntrySpec &entry, std::span<const DLTensor> feeds, size_t feed,
                           size_t axis) {
  const std::string &name = entry.feeds[feed].axisNames[axis];
  for (size_t first = 0;; ++first) {
    const std::vector<std::string> &names = entry.feeds[first].axisNames;
    auto found = std::ranges::find(names, name);
    if (found == names.end())
      continue;
    ptrdiff_t firstAxis = found - names.begin();
    int64_t expected = feeds[first].shape[firstAxis];
    int64_t size = feeds[feed].shape[axis];
    if (size == expected)
      return;
    throw Error(IngotInvalidArgument,
                {"the dimension '", name, "' is ", expected, " on axis ", firstAxis, " of feed '",
                 entry.feeds[first].name, "', but ", size, " on axis ", axis, " of feed '",
                 entry.feeds[feed].name, "'"});
  }
}

static void checkFeeds(const EntrySpec &entry, std::span<const DLTensor> feeds, bool mayBeOnGpu) {
  for (size_t feed = 0; feed < feeds.size(); ++feed) {
    const TensorSpec &spec = entry.feeds[feed];
    checkTensor(feeds[feed], spec, "feed", mayBeOnGpu);
    for (size_t axis = 0; axis < spec.axisNames.size(); ++axis)
      if (!spec.axisNames[axis].empty())
        checkNamedAxis(entry, feeds, feed, axis);
  }
}

//===----------------------------------------------------------------------===//
// Layouts
//===----------------------------------------------------------------------===//

/// The axes from this one on lie in memory as they would in a dense tensor.
static int32_t firstDenseAxis(const DLTensor &tensor) {
  if (!tensor.strides)
    return 0;
  int64_t denseStride = 1;
  int32_t axis = tensor.ndim;
  for (; axis > 0; --axis) {
    if (tensor.shape[axis - 1] != 1 && tensor.strides[axis - 1] != denseStride)
      break;
    denseStride *= tensor.shape[axis - 1];
  }
  return axis;
}

bool isDense(const DLTensor &tensor) { return firstDenseAxis(tensor) == 0; }

namespace {

/// Copies a strided tensor as runs that are dense already.
class RunCopier {
public:
  RunCopier(const DLTensor &tensor, void *destination)
      : tensor(tensor), denseAxis(firstDenseAxis(tensor)), elementBytes(sizeOf(typeOf(tensor))),
        runBytes(elementCount(shapeOf(tensor).subspan(denseAxis)) * elementBytes),
        destination(static_cast<char *>(destination)) {}

  void copy(const char *source, int32_t axis) {
    if (axis == denseAxis)
      return copyRun(source);
    for (int64_t index = 0; index < tensor.shape[axis]; ++index)
      copy(source + index * tensor.strides[axis] * elementBytes, axis + 1);
  }

private:
  void copyRun(const char *source) {
    // A transposed tensor has runs of one element, for which a call would be slow.
    if (runBytes == sizeof(float))
      std::memcpy(destination, source, sizeof(float));
    else
      std::memcpy(destination, source, runBytes);
    destination += runBytes;
  }

  const DLTensor &tensor;
  int32_t denseAxis;
  int64_t elementBytes;
  int64_t runBytes;
  char *destination;
};

} // namespace

void copyDensely(const DLTensor &tensor, void *destination) {
  int64_t count = elementCount(shapeOf(tensor));
  if (count == 0)
    return;
  RunCopier(tensor, destination).copy(startOf(tensor), 0);
  if (tensor.dtype.code == IngotBool)
    normalizeBools(destination, count);
}

static bool holdsOnlyZerosAndOnes(const IngotTensor &bools) {
  uint8_t allBits = 0;
  for (uint8_t byte : std::span(static_cast<const uint8_t *>(bools.data), byteCount(bools)))
    allBits |= byte;
  return allBits <= 1;
}

/// `view` is `feed` without its strides.
static bool isUsableInPlace(const DLTensor &feed, const IngotTensor &view) {
  bool isAligned = (reinterpret_cast<uintptr_t>(view.data) & (sizeOf(view.type) - 1)) == 0;
  if (!isAligned || !isDense(feed))
    return false;
  return view.type.code != IngotBool || holdsOnlyZerosAndOnes(view);
}

size_t mostFeeds(const Manifest &manifest) {
  size_t count = 0;
  for (const EntrySpec &entry : manifest.entries)
    count = std::max(count, entry.feeds.size());
  return count;
}

Feeds::Feeds(const Manifest &manifest, Memory &memory, bool mayBeOnGpu)
    : tensors(mostFeeds(manifest)), copies(memory, tensors.size()), mayBeOnGpu(mayBeOnGpu) {}

IngotTensor *Feeds::bind(const EntrySpec &entry, std::span<const DLTensor> feeds) {
  checkFeeds(entry, feeds, mayBeOnGpu);
  for (size_t index = 0; index < feeds.size(); ++index) {
    const DLTensor &feed = feeds[index];
    IngotTensor &tensor = tensors[index];
    tensor = {isOnGpu(feed) ? nullptr : startOf(feed), feed.shape, feed.ndim, typeOf(feed)};
    if (isOnGpu(feed) || isUsableInPlace(feed, tensor))
      continue;
    void *copy = copies.reserve(index, byteCount(tensor));
    copyDensely(feed, copy);
    tensor.data = copy;
  }
  return tensors.data();
}

} // namespace ingot::runtime
