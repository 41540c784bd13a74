#include "compiler/schedule/SplitPolicy.h"

#include "dialects/plan/Contraction.h"
#include "dialects/plan/Estimates.h"
#include "dialects/plan/Placement.h"
#include "dialects/plan/PooledProduct.h"
#include "dialects/plan/Rectified.h"
#include "dialects/plan/Winograd.h"

using namespace mlir;

namespace ingot {

static bool findsPositions(plan::ReduceOp reduce) {
  return llvm::any_of(reduce.getKinds(),
                      [](int32_t kind) { return plan::findsPosition(plan::Reduction(kind)); });
}

/// Whether the terms of one result lie further apart than those of neighbouring results.
static bool reducesAcrossRows(plan::KernelOp kernel, plan::ReduceOp reduce) {
  size_t loops = kernel.getStaticExtents().size();
  return loops > 0 &&
         llvm::any_of(reduce.getBlock().getOps<plan::LoadOp>(), [&](plan::LoadOp load) {
           std::optional<plan::LinearIndex> index = plan::LinearIndex::match(load.getPosition());
           return index && index->strides[loops - 1] == 1 &&
                  plan::estimate(index->strides.back()) > 1;
         });
}

//===--- For a CPU -------------------------------------------------------------------------===//

/// With this many results, threads have enough to share as it is.
constexpr int64_t manyResults = 1024;
constexpr int64_t manyRows = 8;
constexpr int64_t manyContractionResults = int64_t{1} << 16;
constexpr int64_t manyPackedResults = int64_t{1} << 12;

/// The terms in one part, counted over all results: enough to be worth a task.
constexpr int64_t termsPerPart = int64_t{1} << 15;
constexpr int64_t productsPerPart = int64_t{1} << 22;

/// The terms that one result gets from a part, at least: enough that partial results cost little.
constexpr int64_t minTermsPerResult = 256;
constexpr int64_t minProductsPerResult = 768;

/// The gradient of a pooled convolution's filter is cut between images. A large one has enough
/// tasks with fewer parts.
static std::optional<Cut> choosePooledCut(DimBuilder &host, plan::KernelOp kernel,
                                          const plan::PooledProduct &pooled) {
  constexpr int64_t maxParts = 32;
  constexpr int64_t maxPartialResults = int64_t{1} << 19;
  constexpr int64_t minWindowsPerPart = 192;
  int64_t results = product(kernel.getExtentDims()).getConstantTerm();
  int64_t parts = std::min(maxPartialResults / results, maxParts);
  const Dim &images = pooled.extents[pooled.image];
  Dim minImages = host.ceilDiv(minWindowsPerPart, product(pooled.getSpatial(pooled.windows)));
  if (parts < 2 || images.getConstantOr(INT64_MAX) <= minImages.getConstantTerm())
    return std::nullopt;
  return Cut{0, host.max(host.ceilDiv(images, parts), minImages)};
}

/// A few rows wait for a large matrix, which arrives fastest if each thread takes whole rows of it.
static std::optional<Cut> chooseStreamingCut(plan::Contraction contraction) {
  constexpr int64_t maxRows = 8;
  constexpr int64_t bytesPerPairOfParts = int64_t{3} << 20;
  constexpr int64_t maxParts = 32;
  constexpr int64_t minRounds = 64;
  Shape depth = contraction.reduce.getExtentDims();
  Dim rows = product(contraction.getExtents(contraction.rows));
  if (!contraction.hasPlainRightRows() || !contraction.batches.empty() || depth.size() != 1 ||
      rows.getConstantOr(INT64_MAX) > maxRows)
    return std::nullopt;
  // A constant goes into panels instead, unless its rows are to be skipped.
  if (contraction.right.buffer.getDefiningOp<plan::ConstantOp>() &&
      (rows != 1 || !plan::holdsOnlyRectified(contraction.left.buffer)))
    return std::nullopt;
  Dim bytes = product(contraction.getExtents(contraction.columns)) * depth.front() *
              plan::getElementBytes(contraction.right.type);
  int64_t parts = std::min({(bytes.getConstantOr(0) / bytesPerPairOfParts) * 2, maxParts,
                            depth.front().getConstantOr(0) / (2 * minRounds) * 2});
  if (parts <= 0)
    return std::nullopt;
  return Cut{0, llvm::divideCeilSigned(depth.front().getConstantTerm(), parts)};
}

static std::optional<Cut> chooseCpuCut(DimBuilder &host, plan::KernelOp kernel,
                                       plan::ReduceOp reduce) {
  if (findsPositions(reduce) || plan::Winograd::match(kernel))
    return std::nullopt;
  int64_t results = product(kernel.getExtentDims()).getConstantOr(INT64_MAX);
  int64_t terms = 0;
  std::optional<plan::Contraction> contraction = plan::Contraction::match(kernel);
  if (contraction) {
    if (std::optional<Cut> cut = chooseStreamingCut(*contraction))
      return cut;
    // Panels of a constant are cheap to share among many small tasks.
    bool isPacked = contraction->right.buffer.getDefiningOp<plan::ConstantOp>();
    if (results > (isPacked ? manyPackedResults : manyContractionResults))
      return std::nullopt;
    terms = std::max(productsPerPart / results, minProductsPerResult);
  } else {
    bool areMany = results > (reducesAcrossRows(kernel, reduce) ? manyResults : manyRows);
    terms = areMany ? termsPerPart : std::max(termsPerPart / results, minTermsPerResult);
  }
  Shape reduced = reduce.getExtentDims();
  int64_t total = product(reduced).getConstantOr(INT64_MAX);
  if (total < 2 * terms)
    return std::nullopt;
  // Threads share an even number of equal parts best.
  if (contraction && total != INT64_MAX)
    terms = llvm::divideCeilSigned(total, total / terms / 2 * 2);
  return Cut{0, host.ceilDiv(terms, product(ArrayRef(reduced).drop_front()))};
}

//===--- For a GPU -------------------------------------------------------------------------===//

namespace {

/// What a kernel has for the blocks of a GPU to do.
struct Workload {
  /// How many it keeps busy as it is, and how many it should.
  Dim blocks;
  int64_t wantedBlocks;
  /// The terms of one result in a part, at least, and in a reduction that is worth a second launch.
  int64_t minTerms, worthwhileTerms;
};

} // namespace

/// A product should have two tiles for each multiprocessor. A deep one can afford the larger tiles.
constexpr int64_t tilesPerMultiprocessor = 2;
constexpr int64_t tileSide = 64;
constexpr int64_t deepTileSide = 128;
constexpr int64_t deepProduct = 8192;
constexpr int64_t minProductDepth = 256;

/// A plain reduction waits for memory, which takes more blocks to hide. Terms count over a block.
constexpr int64_t blocksPerMultiprocessor = 4;
constexpr int64_t minTermsPerBlock = 4096;
constexpr int64_t worthwhileTermsPerBlock = 32768;
/// Results whose terms lie side by side share a block.
constexpr int64_t neighboursPerBlock = 32;

/// Parts of an innermost loop begin at multiples of this, which keeps vectors and steps whole.
constexpr int64_t roundsMultiple = 64;
/// A run-time size among the terms is mostly a batch.
constexpr double typicalBatch = 32;

static Workload measureProduct(DimBuilder &host, plan::Contraction contraction) {
  Dim depth = product(contraction.reduce.getExtentDims());
  int64_t side = plan::estimate(depth) >= deepProduct ? deepTileSide : tileSide;
  Dim down = host.ceilDiv(product(contraction.getExtents(contraction.rows)), side);
  Dim across = host.ceilDiv(product(contraction.getExtents(contraction.columns)), side);
  Dim tiles = product(contraction.getExtents(contraction.batches)) * down * across;
  // A run-time number of tiles may be large, and only then is the second launch negligible.
  return {tiles, tilesPerMultiprocessor * plan::typicalMultiprocessors, minProductDepth,
          tiles.isConstant() ? 2 * minProductDepth : deepProduct};
}

static Workload measureReduction(DimBuilder &host, plan::KernelOp kernel, plan::ReduceOp reduce) {
  Dim results = product(kernel.getExtentDims());
  int64_t sharing = reducesAcrossRows(kernel, reduce)
                        ? std::min(results.getConstantOr(INT64_MAX), neighboursPerBlock)
                        : 1;
  return {host.ceilDiv(results, sharing), blocksPerMultiprocessor * plan::typicalMultiprocessors,
          minTermsPerBlock / sharing, worthwhileTermsPerBlock / sharing};
}

/// Where both the results and the terms vary, there are likely to be enough results, and the kernel
/// of a row can be fused with its neighbours if it stays whole.
static bool isWorthCutting(const Workload &work, const Dim &terms, bool isAcrossRows) {
  if (work.blocks.getConstantOr(0) * 2 > work.wantedBlocks)
    return false;
  if (terms.isConstant())
    return terms.getConstantTerm() >= work.worthwhileTerms;
  return work.blocks.isConstant() || isAcrossRows;
}

static std::optional<Cut> chooseGpuCut(DimBuilder &host, plan::KernelOp kernel,
                                       plan::ReduceOp reduce) {
  if (kernel->getParentOfType<plan::GuardOp>())
    return std::nullopt;
  std::optional<plan::Contraction> contraction = plan::Contraction::matchOnGpu(kernel);
  Workload work =
      contraction ? measureProduct(host, *contraction) : measureReduction(host, kernel, reduce);
  Shape reduced = reduce.getExtentDims();
  Dim terms = product(reduced);
  if (!isWorthCutting(work, terms, !contraction && reducesAcrossRows(kernel, reduce)))
    return std::nullopt;

  Dim parts = host.floorDiv(work.wantedBlocks, work.blocks);
  Dim length = host.max(host.ceilDiv(terms, parts), work.minTerms);
  double likelyLength = std::max(plan::estimate(terms, typicalBatch) / plan::estimate(parts),
                                 static_cast<double>(work.minTerms));
  ArrayRef<Dim> within = ArrayRef(reduced).drop_front();
  while (!findsPositions(reduce) && plan::estimate(product(within)) > 2 * likelyLength)
    within = within.drop_front();
  Dim rounds = within.empty() ? host.ceilDiv(length, roundsMultiple) * roundsMultiple
                              : host.ceilDiv(length, product(within));
  return Cut{reduced.size() - within.size() - 1, rounds};
}

std::optional<Cut> chooseCut(DimBuilder &host, plan::KernelOp kernel) {
  plan::ReduceOp reduce = plan::getReduction(kernel);
  if (!reduce || kernel.getOrdered() || reduce.getStaticExtents().empty())
    return std::nullopt;
  if (std::optional<plan::PooledProduct> pooled = plan::PooledProduct::match(kernel))
    return choosePooledCut(host, kernel, *pooled);
  return plan::isOnGpu(kernel) ? chooseGpuCut(host, kernel, reduce)
                               : chooseCpuCut(host, kernel, reduce);
}

} // namespace ingot
