// kernel [m * p] { t[k * p + i] }  =>  kernel [p / c, m, c] { t[block, k + j, i] }
//
// Elementwise kernels that hand each other slices and concatenations, as the levels of a tree do,
// meet only at equal positions modulo some period p: in the same column, mostly of a batch. This
// pass stores what they use in blocks of c columns. Each block is then a row of a chain, and stays
// with one thread, also in the kernels before and after them.

#include "compiler/schedule/ChainPolicy.h"
#include "compiler/schedule/Passes.h"
#include "dialects/plan/LinearIndex.h"

#include "llvm/ADT/EquivalenceClasses.h"

#include <numeric>

using namespace mlir;

namespace ingot {

#define GEN_PASS_DEF_BLOCKCOLUMNS
#include "compiler/schedule/Passes.h.inc"

using plan::LinearIndex;

/// The columns of a block and the least number of blocks, from the best choice to the worst.
constexpr std::pair<int64_t, int64_t> blockChoices[] = {{128, 16}, {64, 4}, {32, 4}};
/// Smaller temporaries stay with one thread as it is.
constexpr int64_t fewestElements = 1 << 15;
/// A group is copied for each temporary that may join it.
constexpr size_t maxTemporaries = 256;

namespace {

struct Access {
  Operation *op;
  plan::KernelOp kernel;
  LinearIndex index;
  /// The loop, of the kernel or its reduction, that goes along the columns.
  size_t loop;
};

/// A temporary of a known size, which only kernels of known sizes use.
struct Temporary {
  static std::optional<Temporary> match(plan::BufferOp buffer);

  int64_t size = 0;
  /// The most columns that it can be seen as having.
  int64_t period = 0;
  SmallVector<Access, 0> accesses;
};

/// Temporaries that get the same blocks.
struct Group {
  /// Fails if a kernel would have two loops along the columns.
  LogicalResult add(const Temporary &temporary);
  /// 0 if there is no good choice.
  int64_t chooseColumns() const;

  int64_t period = 0;
  SmallVector<const Temporary *> temporaries;
  llvm::MapVector<plan::KernelOp, size_t> columnLoops;
};

/// Cuts one loop of a kernel into blocks, periods and columns. The blocks come first if they can.
class LoopCutter {
public:
  LoopCutter(plan::KernelOp kernel, size_t loop, int64_t period, int64_t columns);
  void cutKernel();
  void storeInBlocks(const Access &access, int64_t size) const;

private:
  Shape cut(Shape byLoop, const Dim &block, const Dim &repeat, const Dim &column) const;

  plan::KernelOp kernel;
  plan::ReduceOp reduce;
  size_t loop;
  int64_t period, columns;
  Shape extents;
  bool isReduced;
};

} // namespace

static std::optional<Access> matchAccess(Operation *op) {
  auto kernel = op->getParentOfType<plan::KernelOp>();
  if (!kernel || kernel.getOrdered() || !canChangeLoops(kernel))
    return std::nullopt;
  std::optional<LinearIndex> index = LinearIndex::match(op->getOperands().back());
  if (!index || llvm::count(index->strides, 1) != 1)
    return std::nullopt;
  auto loop = static_cast<size_t>(llvm::find(index->strides, 1) - index->strides.begin());
  return Access{op, kernel, *index, loop};
}

/// A run-time size allows none but 1.
static int64_t findPeriod(const Access &access) {
  int64_t period = access.index.offset.getConstantOr(1);
  for (auto [loop, extent] : llvm::enumerate(plan::getEnclosingExtents(access.op))) {
    const Dim &multiple = loop == access.loop ? extent : access.index.strides[loop];
    period = std::gcd(period, multiple.getConstantOr(1));
  }
  return period;
}

std::optional<Temporary> Temporary::match(plan::BufferOp buffer) {
  if (buffer.getStorage() != plan::Storage::Temporary)
    return std::nullopt;
  Temporary temporary;
  SmallVector<Type> types;
  for (Operation *user : buffer->getUsers()) {
    if (auto reserve = dyn_cast<plan::ReserveOp>(user); reserve && temporary.size == 0) {
      temporary.size = std::max<int64_t>(product(reserve.getShape()).getConstantOr(1), 1);
      types.push_back(reserve.getElementType());
    } else if (std::optional<Access> access = matchAccess(user)) {
      temporary.period = std::gcd(temporary.period, findPeriod(*access));
      temporary.accesses.push_back(std::move(*access));
      types.push_back(
          (isa<plan::LoadOp>(user) ? user->getResult(0) : user->getOperand(0)).getType());
    } else {
      return std::nullopt;
    }
  }
  if (temporary.size == 0 || temporary.accesses.empty() || !llvm::all_equal(types))
    return std::nullopt;
  temporary.period = std::gcd(temporary.period, temporary.size);
  return temporary;
}

LogicalResult Group::add(const Temporary &temporary) {
  period = std::gcd(period, temporary.period);
  temporaries.push_back(&temporary);
  return success(llvm::all_of(temporary.accesses, [&](const Access &access) {
    return columnLoops.try_emplace(access.kernel, access.loop).first->second == access.loop;
  }));
}

int64_t Group::chooseColumns() const {
  for (auto [columns, blocks] : blockChoices)
    if (period % columns == 0 && period / columns >= blocks)
      return columns;
  return 0;
}

LoopCutter::LoopCutter(plan::KernelOp kernel, size_t loop, int64_t period, int64_t columns)
    : kernel(kernel), reduce(plan::getReduction(kernel)), loop(loop), period(period),
      columns(columns), extents(kernel.getExtentDims()), isReduced(loop >= extents.size()) {
  if (reduce)
    extents.append(reduce.getExtentDims());
}

Shape LoopCutter::cut(Shape byLoop, const Dim &block, const Dim &repeat, const Dim &column) const {
  byLoop[loop] = column;
  byLoop.insert(byLoop.begin() + (isReduced ? loop : 0), block);
  if (extents[loop] != period)
    byLoop.insert(byLoop.begin() + loop + !isReduced, repeat);
  return byLoop;
}

void LoopCutter::cutKernel() {
  DimBuilder host(kernel.getLoc(), kernel);
  Shape finer = cut(extents, period / columns, host.floorDiv(extents[loop], period), columns);
  size_t outerLoops = kernel.getStaticExtents().size();
  if (isReduced)
    plan::setExtents(reduce, host, ArrayRef(finer).drop_front(outerLoops));
  else
    plan::setExtents(kernel, host, ArrayRef(finer).drop_back(extents.size() - outerLoops));
  kernel.walk([&](plan::IndexOp op) {
    LinearIndex index = LinearIndex::of(op);
    if (loop >= index.strides.size())
      return;
    Dim stride = index.strides[loop];
    index.strides = cut(index.strides, stride * columns, stride * period, stride);
    plan::setIndex(op, host, index);
  });
}

void LoopCutter::storeInBlocks(const Access &access, int64_t size) const {
  auto withinBlock = [&](const Dim &position) {
    return Dim(position.getConstantTerm() / period * columns);
  };
  Shape strides = llvm::map_to_vector<4>(access.index.strides, withinBlock);
  LinearIndex index{withinBlock(access.index.offset), cut(strides, withinBlock(size), columns, 1)};
  DimBuilder b(access.op->getLoc(), access.op);
  OpOperand &position = access.op->getOpOperands().back();
  Value old = position.get();
  position.set(plan::createIndex(b, b, index));
  if (old.use_empty())
    old.getDefiningOp()->erase();
}

static void storeInBlocks(const Group &group) {
  DenseMap<Operation *, LoopCutter> cutters;
  for (auto [kernel, loop] : group.columnLoops)
    cutters.try_emplace(kernel, kernel, loop, group.period, group.chooseColumns())
        .first->second.cutKernel();
  for (const Temporary *temporary : group.temporaries)
    for (const Access &access : temporary->accesses)
      cutters.at(access.kernel).storeInBlocks(access, temporary->size);
}

static bool isInSingleLoop(const Access &access) {
  return access.index.strides.size() == 1 && !plan::getReduction(access.kernel);
}

static bool isBetweenSingleLoops(const Temporary &temporary) {
  return llvm::all_of(temporary.accesses, isInSingleLoop);
}

/// The groups of single loops that hand each other slices of large temporaries.
static SmallVector<Group, 0> findGroups(ArrayRef<Temporary> temporaries) {
  auto links = llvm::make_filter_range(temporaries, isBetweenSingleLoops);
  llvm::EquivalenceClasses<Operation *> connected;
  for (const Temporary &temporary : links)
    for (const Access &access : temporary.accesses)
      connected.unionSets(temporary.accesses.front().kernel, access.kernel);
  llvm::MapVector<Operation *, Group> groups;
  for (const Temporary &temporary : links)
    (void)groups[connected.getLeaderValue(temporary.accesses.front().kernel)].add(temporary);

  auto isSliced = [](const Temporary *temporary) {
    return temporary->size >= fewestElements &&
           llvm::any_of(temporary->accesses,
                        [](const Access &access) { return access.index.offset != 0; });
  };
  SmallVector<Group, 0> found;
  for (Group &group : llvm::make_second_range(groups))
    if (group.chooseColumns() != 0 && llvm::any_of(group.temporaries, isSliced))
      found.push_back(std::move(group));
  return found;
}

namespace {

struct BlockColumnsPass : impl::BlockColumnsBase<BlockColumnsPass> {
  void runOnOperation() override {
    std::vector<Temporary> temporaries;
    for (auto buffer : getOperation().getOps<plan::BufferOp>())
      if (std::optional<Temporary> temporary = Temporary::match(buffer))
        temporaries.push_back(std::move(*temporary));
    SmallVector<Group, 0> groups = findGroups(temporaries);

    DenseMap<Operation *, Group *> owners;
    for (Group &group : groups)
      for (plan::KernelOp kernel : llvm::make_first_range(group.columnLoops))
        owners[kernel] = &group;
    for (const Temporary &temporary : temporaries)
      if (!isBetweenSingleLoops(temporary))
        addToNeighbour(temporary, owners);
    llvm::for_each(groups, storeInBlocks);
  }

  /// A temporary at the edge of one group joins it, with its other kernels, if blocks remain.
  static void addToNeighbour(const Temporary &temporary, DenseMap<Operation *, Group *> &owners) {
    llvm::SmallSetVector<Group *, 2> neighbours;
    bool isAtEdge = false;
    for (const Access &access : temporary.accesses) {
      if (Group *group = owners.lookup(access.kernel)) {
        neighbours.insert(group);
        isAtEdge |= isInSingleLoop(access);
      }
    }
    if (!isAtEdge || neighbours.size() != 1 ||
        neighbours.front()->temporaries.size() >= maxTemporaries)
      return;
    Group larger = *neighbours.front();
    if (failed(larger.add(temporary)) || larger.chooseColumns() == 0)
      return;
    *neighbours.front() = std::move(larger);
    for (const Access &access : temporary.accesses)
      owners[access.kernel] = neighbours.front();
  }
};

} // namespace
} // namespace ingot
