#include "compiler/codegen/cpu/StencilTile.h"

#include "compiler/codegen/cpu/Tiling.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

#include <cmath>
#include <map>
#include <numeric>

using namespace mlir;

namespace ingot {

constexpr int64_t maxUnrolledTaps = 25;
constexpr int64_t maxRows = 3;
constexpr int64_t maxPixels = 8;
/// A few registers for each pixel are better than vectors that are not full.
constexpr int64_t maxRegistersPerPixel = 3;

static SmallVector<double> estimateStrides(plan::LoadOp load) {
  return llvm::map_to_vector(plan::LinearIndex::match(load.getPosition())->strides,
                             [](const Dim &stride) { return plan::estimate(stride); });
}

static double locate(const StencilStep &step, ArrayRef<double> strides) {
  return std::inner_product(strides.begin(), strides.end(), step.shifts.begin(), 0.0);
}

static SmallVector<int64_t> chooseUnrolledLoops(plan::ReduceOp reduce) {
  SmallVector<int64_t> taps;
  int64_t room = maxUnrolledTaps;
  for (int64_t rounds : llvm::reverse(reduce.getStaticExtents().drop_front(!!reduce.getTotal()))) {
    if (rounds <= 0 || rounds > room)
      break;
    taps.insert(taps.begin(), rounds);
    room /= rounds;
  }
  return taps;
}

StencilTile::StencilTile(plan::KernelOp kernel, const plan::Stencil &stencil,
                         const VectorUnit &unit)
    : pixelLoop(kernel.getStaticExtents().size() - (stencil.multiplier > 1 ? 3 : 2)),
      taps(chooseUnrolledLoops(stencil.reduce)), strides{estimateStrides(stencil.input)} {
  plan::ReduceOp reduce = stencil.reduce;
  loops = strides.front().size();
  for (plan::LoadOp load : reduce.getBlock().getOps<plan::LoadOp>())
    if (load != stencil.input)
      strides.push_back(estimateStrides(load));

  constexpr int64_t wordBytes = 4;
  BodyCost term(reduce.getBlock(), pixelLoop + 1);
  int64_t lanes = unit.bytes / std::max(term.widestElementBytes, wordBytes);
  int64_t whole = std::lcm(lanes, stencil.multiplier);
  channels = std::max<int64_t>(
      (whole <= maxRegistersPerPixel * lanes ? whole : lanes) / stencil.multiplier, 1);
  chooseSize(kernel, unit.registers / llvm::divideCeilSigned(channels * stencil.multiplier, lanes));
}

std::vector<StencilStep> StencilTile::getSteps(int64_t rowCount, int64_t pixelCount) const {
  std::vector<StencilStep> steps;
  SmallVector<int64_t> tapStrides = computeStrides(taps);
  for (int64_t tap = 0; tap < computeProduct(taps); ++tap) {
    for (int64_t cell = 0; cell < rowCount * pixelCount; ++cell) {
      SmallVector<int64_t> shifts(loops - taps.size(), 0);
      shifts.append(delinearize(tap, tapStrides));
      shifts[pixelLoop] = cell % pixelCount;
      if (rowCount > 1)
        shifts[pixelLoop - 1] = cell / pixelCount;
      steps.push_back({cell, shifts});
    }
  }
  std::ranges::sort(steps, {}, [&](const StencilStep &step) {
    return std::pair<double, const SmallVector<int64_t> &>(locate(step, strides.front()),
                                                           step.shifts);
  });
  return steps;
}

/// An element holds a register from the first step that needs it to the last.
StencilTile::Loads StencilTile::countLoads(ArrayRef<StencilStep> steps) const {
  std::map<std::pair<size_t, double>, int64_t> usesLeft;
  for (const StencilStep &step : steps)
    for (auto [load, own] : llvm::enumerate(strides))
      ++usesLeft[{load, locate(step, own)}];

  Loads loads{std::ssize(usesLeft)};
  std::map<std::pair<size_t, double>, int64_t> held;
  for (const StencilStep &step : steps) {
    for (auto [load, own] : llvm::enumerate(strides)) {
      auto element = held.insert(*usesLeft.find({load, locate(step, own)})).first;
      loads.mostAtOnce = std::max<int64_t>(loads.mostAtOnce, std::ssize(held));
      if (--element->second == 0)
        held.erase(element);
    }
  }
  return loads;
}

void StencilTile::chooseSize(plan::KernelOp kernel, int64_t registers) {
  plan::ReduceOp reduce = plan::getReduction(kernel);
  Shape extents = kernel.getExtentDims();
  bool hasRows = pixelLoop > (reduce.getTotal() ? 1 : 0);
  double height = hasRows ? plan::estimate(extents[pixelLoop - 1]) : 1;
  double width = plan::estimate(extents[pixelLoop]);
  auto tapCount = static_cast<double>(computeProduct(taps));

  double best = INFINITY;
  for (int64_t rowCount = 1; rowCount <= maxRows; ++rowCount) {
    for (int64_t pixelCount = 1; pixelCount <= maxPixels; ++pixelCount) {
      auto down = static_cast<double>(rowCount);
      auto across = static_cast<double>(pixelCount);
      int64_t sums = rowCount * pixelCount * reduce.getNumResults();
      if (down > height || across > width || sums >= registers)
        break;
      Loads loads = countLoads(getSteps(rowCount, pixelCount));
      // With an even number of strips, two threads keep the halves of an image that they had
      // before.
      double strips = down == height ? 1 : 2 * std::ceil(height / down / 2);
      double cost = strips * std::ceil(width / across) *
                    (std::max<double>(down * across, sumsInFlight) * tapCount +
                     static_cast<double>(loads.count));
      if (sums + loads.mostAtOnce < registers && cost < best)
        std::tie(best, rows, pixels) = std::tuple(cost, rowCount, pixelCount);
    }
  }
}

} // namespace ingot
