#include "compiler/schedule/IndexMap.h"

using namespace mlir;

namespace ingot {

using plan::LinearIndex;

IndexMap IndexMap::identity(size_t loops) {
  IndexMap map{loops};
  for (size_t loop = 0; loop < loops; ++loop)
    map.coordinates.push_back(LinearIndex::ofLoop(loop, loops));
  return map;
}

LinearIndex IndexMap::linearize(ArrayRef<Dim> shape) const {
  LinearIndex position = LinearIndex::constant(0, loops);
  for (auto [coordinate, stride] : llvm::zip_equal(coordinates, getStrides(shape)))
    position = position + coordinate * stride;
  return position;
}

IndexMap IndexMap::throughBroadcast(ArrayRef<int64_t> axes, ArrayRef<Dim> moves,
                                    bool repeats) const {
  // Repeating zero times needs nothing, so a map that repeats is not known to be complete.
  IndexMap map{loops, {}, isOneToOne && !repeats, isComplete && !repeats};
  for (auto [axis, move] : llvm::zip_equal(axes, moves))
    map.coordinates.push_back(coordinates[axis] * move);
  return map;
}

IndexMap IndexMap::throughTranspose(ArrayRef<int64_t> permutation) const {
  IndexMap map = *this;
  for (auto [coordinate, axis] : llvm::zip_equal(coordinates, permutation))
    map.coordinates[axis] = coordinate;
  return map;
}

IndexMap IndexMap::throughSlice(ArrayRef<Dim> starts, ArrayRef<Dim> steps) const {
  IndexMap map = *this;
  map.isComplete = false;
  for (auto [coordinate, start, step] : llvm::zip_equal(map.coordinates, starts, steps))
    coordinate = coordinate * step + LinearIndex::constant(start, loops);
  return map;
}

IndexMap IndexMap::throughWindows(int64_t axis, ArrayRef<int64_t> strides,
                                  ArrayRef<int64_t> dilations, ArrayRef<Dim> windows,
                                  ArrayRef<Dim> whole) const {
  IndexMap map = *this;
  int64_t count = std::ssize(strides);
  for (int64_t i = 0; i < count; ++i) {
    int64_t across = axis + i;
    int64_t within = across + count;
    map.coordinates[across] = coordinates[across] * strides[i] + coordinates[within] * dilations[i];

    std::optional<int64_t> size = windows[within].getConstant();
    bool isApart = windows[across] == 1 || (size && (*size - 1) * dilations[i] < strides[i]);
    map.isOneToOne &= isApart;
    map.isComplete &= isApart && windows[across] * windows[within] == whole[across];
  }
  LinearIndex *firstWithin = map.coordinates.begin() + axis + count;
  map.coordinates.erase(firstWithin, firstWithin + count);
  return map;
}

std::optional<IndexMap> IndexMap::throughReshape(ArrayRef<Dim> result, ArrayRef<Dim> input) const {
  IndexMap map = *this;
  map.coordinates.assign(input.size(), LinearIndex::constant(0, loops));
  const Dim *outermost = llvm::find_if(input, [](const Dim &size) { return size != 1; });

  // From the inside out, each axis of the input takes the axes of the result that it was split
  // into.
  size_t untaken = result.size();
  for (const Dim *size = input.end(); size-- > outermost;) {
    LinearIndex &coordinate = map.coordinates[size - input.begin()];
    Dim taken = 1;
    while (untaken > 0 && (size == outermost || taken != *size)) {
      --untaken;
      coordinate = coordinate + coordinates[untaken] * taken;
      taken *= result[untaken];
    }
    if (size != outermost && taken != *size)
      return std::nullopt;
  }
  return map;
}

IndexMap IndexMap::nested(size_t moreLoops) const {
  IndexMap map = *this;
  map.loops += moreLoops;
  for (LinearIndex &coordinate : map.coordinates)
    coordinate.strides.resize(map.loops, 0);
  return map;
}

} // namespace ingot
