// Applies a scatter's updates in their order, without atomics, so that it gives the CPU's bits.
//
// The rows that indices pick fall into classes by a hash. A warp owns one class in some columns. It
// reads all the indices, queues the updates of its class in shared memory, and applies them a few
// at a time with a lane for each column.

#include "compiler/codegen/cuda/OrderedKernels.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

using namespace mlir;

namespace ingot {

constexpr int64_t warpsPerBlock = 4;
/// Enough to keep the memory busy, if each lane has one column. More warps would only read the
/// indices more often.
constexpr int64_t wantedWarps = 2048;
constexpr int64_t maxClasses = 512;

/// The indices that each lane reads at once, and the updates that a warp applies at once.
constexpr int64_t maxIndicesAtOnce = 8;
constexpr int64_t maxUpdatesAtOnce = 8;
constexpr int64_t maxColumnsPerLane = 4;

/// An entry of the queue is the number of an update and its row, as two `i64`.
constexpr int64_t wordsPerEntry = 2;

/// The ops of `block` that `wanted` need if `known` is given, in their order.
static SmallVector<Operation *> findSources(Block &block, ArrayRef<Value> wanted,
                                            Value known = {}) {
  llvm::DenseSet<Value> needed(wanted.begin(), wanted.end());
  SmallVector<Operation *> sources;
  for (Operation &op : llvm::reverse(block)) {
    if (op.getNumResults() == 0 || op.getResult(0) == known || !needed.contains(op.getResult(0)))
      continue;
    sources.push_back(&op);
    needed.insert_range(op.getOperands());
  }
  std::ranges::reverse(sources);
  return sources;
}

namespace {

/// The parts of the kernel's body.
struct ScatterBody {
  explicit ScatterBody(plan::KernelOp kernel);

  plan::StoreOp store;
  Operation *selection;
  Value isInside, old, update;
  /// The index, clamped to the axis.
  Value row;
  /// Null if updates replace.
  Operation *combination = nullptr;
  /// What finds `row` and `isInside`, and what then finds `old` and `update`.
  SmallVector<Operation *> indexOps, operandOps;
};

ScatterBody::ScatterBody(plan::KernelOp kernel)
    : store(getOnlyStore(kernel)), selection(store.getValue().getDefiningOp()),
      isInside(selection->getOperand(0)), old(selection->getOperand(2)),
      update(selection->getOperand(1)), row(isInside.getDefiningOp<CompareOp>().getRhs()) {
  if (Operation *op = update.getDefiningOp(); op && llvm::is_contained(op->getOperands(), old)) {
    combination = op;
    update = op->getOperand(1);
  }
  indexOps = findSources(kernel.getBlock(), isInside);
  operandOps = findSources(kernel.getBlock(), {old, update}, row);
}

/// Some of the kernel's loops, counted as one.
struct LoopSet {
  void add(size_t loop, const Dim &extent) {
    loops.push_back(loop);
    extents.push_back(extent);
  }
  Dim size() const { return product(extents); }
  /// `point`, moved along these loops to their `number`th position.
  Shape move(CodeBuilder &b, Shape point, const Dim &number) const {
    for (auto [loop, position] : llvm::zip_equal(loops, b.delinearize(number, extents)))
      point[loop] = position;
    return point;
  }

  SmallVector<size_t> loops;
  Shape extents;
};

/// What one warp works on.
struct Task {
  /// In its batch, at the first update and column.
  Shape origin;
  Dim rowClass;
  /// These differ from lane to lane. The column is the lane's first, and may not exist.
  Dim lane, column;
  /// Where its queue starts, in words.
  Dim queue;
};

class ScatterEmitter {
public:
  ScatterEmitter(const GpuKernelContext &context, plan::KernelOp kernel);
  void emit();

private:
  void runTask(const Task &task);
  Value isOfClass(Value row, const Dim &rowClass);
  Dim collect(const Task &task, const Dim &start, Dim queued);
  Dim enqueue(const Task &task, const Dim &queued, Value isOwn, Value entry);
  void apply(const Task &task, const Dim &first, const Dim &queued);

  Value toInteger(Type type, const Dim &dim) { return b.ramp(type, dim, 0, 1); }
  Dim toDim(Value integer) { return Dim(arith::IndexCastOp::create(b, b.getIndexType(), integer)); }
  Value allLanes() { return b.number(b.getI32Type(), -1); }
  int64_t getQueueWords() const { return (indicesAtOnce + 1) * threadsPerWarp * wordsPerEntry; }

  const GpuKernelContext &context;
  GpuBuilder &b;
  ScatterBody body;
  Shape extents;
  /// Of the independent loops, batches have indices of their own, and columns share them.
  LoopSet batches, updates, columns;
  int64_t indicesAtOnce, updatesAtOnce;
  int64_t columnsPerLane = 1;
  Dim classCount;
  Value queues;
};

ScatterEmitter::ScatterEmitter(const GpuKernelContext &context, plan::KernelOp kernel)
    : context(context), b(context.b), body(kernel), extents(kernel.getExtentDims()) {
  ArrayRef<int64_t> ordered = *kernel.getOrdered();
  for (int64_t loop = 0; loop < std::ssize(extents); ++loop) {
    bool movesIndex = llvm::any_of(body.indexOps, [&](Operation *op) {
      auto index = dyn_cast<plan::IndexOp>(op);
      return index && plan::LinearIndex::of(index).strides[loop] != 0;
    });
    bool isOrdered = ordered.front() <= loop && loop < ordered.back();
    LoopSet &independent = movesIndex ? batches : columns;
    (isOrdered ? updates : independent).add(loop, extents[loop]);
  }
  int64_t count = updates.size().getConstantOr(INT64_MAX);
  indicesAtOnce = std::min(maxIndicesAtOnce, llvm::divideCeilSigned(count, threadsPerWarp));
  updatesAtOnce = std::min(maxUpdatesAtOnce, count);

  int64_t rowLength = ordered.back() < std::ssize(extents) ? extents.back().getConstantOr(1) : 1;
  int64_t widest =
      std::min(maxColumnsPerLane, gpuVectorBytes / plan::getElementBytes(body.old.getType()));
  while (columnsPerLane < widest && rowLength % (2 * columnsPerLane) == 0 &&
         rowLength > columnsPerLane * threadsPerWarp)
    columnsPerLane *= 2;
}

/// Fibonacci hashing, which also spreads rows that are a power of two apart.
Value ScatterEmitter::isOfClass(Value row, const Dim &rowClass) {
  constexpr uint32_t goldenFraction = 0x9E3779B1;
  if (classCount == 1)
    return b.condition(true);
  Type word = b.getI32Type();
  Value hash = arith::MulIOp::create(b, arith::TruncIOp::create(b, word, row),
                                     b.number(word, APInt(32, goldenFraction)));
  Value scaled = arith::MulUIExtendedOp::create(b, hash, toInteger(word, classCount)).getHigh();
  return arith::CmpIOp::create(b, arith::CmpIPredicate::eq, scaled, toInteger(word, rowClass));
}

/// Appends the entries of the lanes for which `isOwn` holds, and returns the queue's new length.
Dim ScatterEmitter::enqueue(const Task &task, const Dim &queued, Value isOwn, Value entry) {
  Type word = b.getI32Type();
  auto countLanesIn = [&](Value lanes) { return toDim(LLVM::CtPopOp::create(b, lanes)); };
  Value owners = NVVM::VoteSyncOp::create(b, word, allLanes(), isOwn, NVVM::VoteSyncKind::ballot);
  b.when(isOwn, [&] {
    Value fromThisLane = arith::ShLIOp::create(b, allLanes(), toInteger(word, task.lane));
    Value earlier =
        arith::AndIOp::create(b, owners, arith::XOrIOp::create(b, fromThisLane, allLanes()));
    b.store(entry, queues, task.queue + (queued + countLanesIn(earlier)) * wordsPerEntry);
  });
  return queued + countLanesIn(owners);
}

/// Queues the task's own among the next updates from `start` on.
Dim ScatterEmitter::collect(const Task &task, const Dim &start, Dim queued) {
  SmallVector<std::pair<Value, Value>> candidates;
  for (int64_t round = 0; round < indicesAtOnce; ++round) {
    Dim number = start + round * threadsPerWarp + task.lane;
    Shape point = updates.move(b, task.origin, b.min(number, updates.size() - 1));
    BodyEmitter emitter(b, context.host, {point});
    for (Operation *op : body.indexOps)
      emitter.emit(op);
    Value row = emitter.get(body.row);
    Value applies = b.both(b.less(number, updates.size()), emitter.get(body.isInside));
    Value isOwn = b.both(applies, isOfClass(row, task.rowClass));
    Value words[] = {toInteger(b.getI64Type(), number), row};
    candidates.emplace_back(isOwn,
                            b.fromLanes(wordsPerEntry, [&](int64_t word) { return words[word]; }));
  }
  for (auto [isOwn, entry] : candidates)
    queued = enqueue(task, queued, isOwn, entry);
  return queued;
}

/// Applies the entries from `first` on. All loads come first, so an update whose row an earlier one
/// has changed takes that one's result. Past the end of the queue, the last store is repeated.
void ScatterEmitter::apply(const Task &task, const Dim &first, const Dim &queued) {
  Shape origin = columns.move(b, task.origin, task.column);
  SmallVector<BodyEmitter, maxUpdatesAtOnce> emitters;
  for (int64_t number = 0; number < updatesAtOnce; ++number) {
    Dim position = task.queue + b.min(first + number, queued - 1) * wordsPerEntry;
    Value entry = b.load(queues, b.getI64Type(), position, wordsPerEntry);
    Lanes point{updates.move(b, origin, toDim(b.getLane(entry, 0))), extents.size() - 1,
                columnsPerLane};
    BodyEmitter &emitter = emitters.emplace_back(b, context.host, point);
    emitter.define(body.row, b.getLane(entry, 1));
    emitter.define(body.isInside, b.less(first + number, queued));
    for (Operation *op : body.operandOps)
      emitter.emit(op);
  }

  Value result = body.store.getValue();
  for (auto [number, emitter] : llvm::enumerate(emitters)) {
    if (body.combination) {
      for (BodyEmitter &earlier : MutableArrayRef(emitters).take_front(number)) {
        Value isSameRow = arith::CmpIOp::create(b, arith::CmpIPredicate::eq, earlier.get(body.row),
                                                emitter.get(body.row));
        emitter.define(body.old, arith::SelectOp::create(b, isSameRow, earlier.get(result),
                                                         emitter.get(body.old)));
      }
      emitter.emit(body.combination);
      emitter.emit(body.selection);
    } else {
      emitter.define(result, emitter.get(body.update));
    }
    emitter.emit(body.store);
  }
}

void ScatterEmitter::runTask(const Task &task) {
  int64_t step = indicesAtOnce * threadsPerWarp;
  b.loop(0, updates.size(), step, b.materialize(0), [&](const Dim &start, ValueRange carried) {
    Dim queued = collect(task, start, Dim(carried.front()));
    Value isLast = b.atMost(updates.size(), start + step);
    Dim due = b.select(b.either(isLast, b.atMost(threadsPerWarp, queued)), queued, 0);
    NVVM::SyncWarpOp::create(b, allLanes());
    b.when(b.less(task.column, columns.size()), [&] {
      b.loop(0, due, updatesAtOnce, [&](const Dim &first) { apply(task, first, due); });
    });
    NVVM::SyncWarpOp::create(b, allLanes());
    return Values{b.materialize(queued - due)};
  });
}

void ScatterEmitter::emit() {
  Dim columnTiles = b.ceilDiv(columns.size(), threadsPerWarp * columnsPerLane);
  Dim wantedClasses =
      b.min(b.floorDiv(wantedWarps / columnsPerLane, batches.size() * columnTiles), maxClasses);
  classCount = b.max(b.min(wantedClasses, b.floorDiv(updates.size(), maxUpdatesAtOnce)), 1);
  Shape tasks = {batches.size(), classCount, columnTiles};
  Dim blocks = unlessEmpty(b, extents, b.ceilDiv(product(tasks), warpsPerBlock));

  context.emitLaunch({blocks, warpsPerBlock * threadsPerWarp}, [&] {
    queues = b.getSharedMemory(warpsPerBlock * getQueueWords() * int64_t{sizeof(int64_t)});
    Dim warp = b.floorDiv(b.getThreadNumber(), threadsPerWarp);
    Dim lane = b.mod(b.getThreadNumber(), threadsPerWarp);
    Dim number = b.getBlockNumber() * warpsPerBlock + warp;
    b.when(b.less(number, product(tasks)), [&] {
      Shape task = b.delinearize(number, tasks);
      runTask({.origin = batches.move(b, Shape(extents.size(), 0), task[0]),
               .rowClass = task[1],
               .lane = lane,
               .column = (task[2] * threadsPerWarp + lane) * columnsPerLane,
               .queue = warp * getQueueWords()});
    });
  });
}

} // namespace

void emitScatterKernel(const GpuKernelContext &context, plan::KernelOp kernel) {
  ScatterEmitter(context, kernel).emit();
}

} // namespace ingot
