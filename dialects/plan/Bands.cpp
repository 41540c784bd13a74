#include "dialects/plan/Bands.h"

#include "dialects/plan/Stencil.h"

using namespace mlir;

namespace ingot::plan {
namespace {

/// How a load or a store goes down each image. Positions count elements from the row's start.
struct RowWalk {
  int64_t rows, stride;
  int64_t first, last;
  /// The number of accesses in a row.
  int64_t count;
};

} // namespace

static std::optional<RowWalk> findRowWalk(Operation *access, const Band &band, int64_t rows) {
  auto kernel = access->getParentOfType<KernelOp>();
  std::optional<LinearIndex> index = LinearIndex::match(access->getOperands().back());
  std::optional<RowLoops> loops =
      rows > 0 ? RowLoops::find(kernel, band.images * rows) : std::nullopt;
  if (!index || !loops || loops->last > 1 || loops->last >= countParallelLoops(kernel))
    return std::nullopt;
  Dim stride = index->strides[loops->last] * loops->within;
  Dim imageStride = loops->last == 0 ? stride * rows : index->strides.front();
  if ((loops->last == 1 && loops->rowsPerRun != rows) ||
      (band.images != 1 && imageStride != band.height * band.rowElements))
    return std::nullopt;

  Shape extents = getEnclosingExtents(access);
  extents[loops->last] = loops->within;
  RowWalk walk{rows, stride.getConstantOr(0), index->offset.getConstantOr(-1)};
  walk.last = walk.first;
  walk.count = 1;
  for (size_t loop = loops->last; loop < extents.size(); ++loop) {
    int64_t rounds = extents[loop].getConstantOr(0);
    int64_t step = index->strides[loop].getConstantOr(-1);
    if (rounds < 1 || step < 0)
      return std::nullopt;
    walk.last += step * (rounds - 1);
    walk.count *= rounds;
  }
  if (walk.first < 0 || walk.stride <= 0 || walk.stride % band.rowElements != 0)
    return std::nullopt;
  return walk;
}

/// The rows have a loop of their own, unless there is no padding to keep it apart from the others.
static std::optional<RowWalk> findRowWalk(Operation *access, const Band &band) {
  ArrayRef<int64_t> extents = access->getParentOfType<KernelOp>().getStaticExtents();
  size_t loop = band.images == 1 ? 0 : 1;
  std::optional<RowWalk> walk =
      loop < extents.size() ? findRowWalk(access, band, extents[loop]) : std::nullopt;
  return walk ? walk : findRowWalk(access, band, band.height);
}

/// The constant, if the kernel does nothing but store that to `buffer`.
static TypedAttr findFiller(KernelOp kernel, Value buffer) {
  auto constants = kernel.getBlock().getOps<ingot::ConstantOp>();
  if (!llvm::hasSingleElement(constants))
    return {};
  ingot::ConstantOp constant = *constants.begin();
  bool onlyFills = llvm::all_of(kernel.getBlock(), [&](Operation &op) {
    if (auto store = dyn_cast<StoreOp>(op))
      return store.getBuffer() == buffer && store.getValue() == constant;
    return isa<ingot::ConstantOp, IndexOp>(op);
  });
  return onlyFills ? constant.getValue() : TypedAttr();
}

/// Sorts the users of the buffer into `band`, and returns the producer's store.
static StoreOp findWriters(Band &band, LoadOp input) {
  constexpr size_t maxUses = 16;
  Value buffer = input.getBuffer();
  if (!llvm::hasNItemsOrLess(buffer.getUses(), maxUses))
    return {};
  StoreOp store;
  for (Operation *user : buffer.getUsers()) {
    auto kernel = dyn_cast<KernelOp>(user->getParentOp());
    TypedAttr filler = kernel ? findFiller(kernel, buffer) : TypedAttr();
    if (isa<ReserveOp>(user) && !band.reserve) {
      band.reserve = cast<ReserveOp>(user);
    } else if (filler && (!band.filler || band.filler == filler)) {
      band.filler = filler;
      if (!llvm::is_contained(band.fills, kernel))
        band.fills.push_back(kernel);
    } else if (kernel && isa<StoreOp>(user) && !store) {
      store = cast<StoreOp>(user);
      band.producer = kernel;
    } else if (user != input) {
      return {};
    }
  }
  return band.reserve ? store : StoreOp();
}

static bool comeInOrder(Band &band) {
  auto precedes = [](Operation *first, Operation *second) {
    return first->getBlock() == second->getBlock() && first->isBeforeInBlock(second);
  };
  if (!precedes(band.reserve, band.producer) || !precedes(band.producer, band.stencil) ||
      !llvm::all_of(band.fills, [&](KernelOp fill) { return precedes(fill, band.producer); }))
    return false;
  llvm::sort(band.fills, precedes);
  return true;
}

/// A row of the producer may be computed twice, so that must have no other effect.
static bool storesOnce(KernelOp producer) {
  int64_t stores = 0;
  producer.walk([&](StoreOp) { ++stores; });
  ReduceOp reduce = getReduction(producer);
  return stores == 1 && !producer.getOrdered() && !(reduce && reduce.getTotal());
}

std::optional<Band> Band::match(KernelOp kernel) {
  std::optional<Stencil> stencil = Stencil::match(kernel);
  auto buffer = stencil ? stencil->input.getBuffer().getDefiningOp<BufferOp>() : BufferOp();
  if (!buffer || buffer.getStorage() != Storage::Temporary || stencil->reduce.getTotal())
    return std::nullopt;
  Band band{.stencil = kernel};
  StoreOp store = findWriters(band, stencil->input);
  if (!store || !comeInOrder(band) || !storesOnce(band.producer) || band.reserve.getKeeping())
    return std::nullopt;
  Type type = band.reserve.getElementType();
  Shape shape = band.reserve.getShape();
  if (shape.size() < 3 || stencil->input.getType() != type || store.getValue().getType() != type)
    return std::nullopt;
  band.images = shape[0];
  band.height = shape[1].getConstantOr(0);
  band.rowElements = product(ArrayRef(shape).drop_front(2)).getConstantOr(0);
  if (band.height <= 0 || band.rowElements <= 0)
    return std::nullopt;

  std::optional<RowWalk> written = findRowWalk(store, band);
  std::optional<RowWalk> read = findRowWalk(stencil->input, band);
  if (!written || !read)
    return std::nullopt;
  band.top = written->first / band.rowElements;
  band.producedRows = written->rows;
  band.left = written->first % band.rowElements;
  band.width = written->count;
  band.resultRows = read->rows;
  band.span = read->last / band.rowElements + 1;
  band.step = read->stride / band.rowElements;
  bool writesRows =
      written->stride == band.rowElements && written->last - written->first + 1 == band.width &&
      band.left + band.width <= band.rowElements && band.top + band.producedRows <= band.height;
  bool readsEachRow =
      band.step <= band.span && (band.resultRows - 1) * band.step + band.span <= band.height;
  return writesRows && readsEachRow ? std::optional(band) : std::nullopt;
}

} // namespace ingot::plan
