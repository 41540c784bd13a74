// Scans each line of a tensor in place, with a thread or a warp for each. Where there are too few
// lines to fill the GPU, they are cut into pieces, and two more launches join those: one scans the
// pieces' last elements, and one hands each of them on to the rest of the next piece.

#include "compiler/codegen/body/Elementwise.h"
#include "compiler/codegen/cuda/OrderedKernels.h"

using namespace mlir;

namespace ingot {
namespace {

/// Who scans one piece of a line.
struct Team {
  int64_t threads;
  /// The loads that each thread has under way at once.
  int64_t loads;
  /// With this many teams the GPU is full.
  int64_t enough;
  /// Shorter pieces would not repay the further launches.
  int64_t minPieceLength;
};

constexpr Team oneThread = {.threads = 1, .loads = 16, .enough = 1 << 16, .minPieceLength = 128};
constexpr Team oneWarp = {
    .threads = threadsPerWarp, .loads = 8, .enough = 1 << 11, .minPieceLength = 2048};

/// The elements `first + step * round` of a line, for rounds from 0 to `rounds` inclusive.
struct Run {
  Dim first, step, rounds;
};

class ScanEmitter {
public:
  ScanEmitter(const GpuKernelContext &context, plan::KernelOp kernel);
  void emit();

private:
  bool isFloatProduct() { return isa<MulOp>(combination) && isa<FloatType>(before.getType()); }
  const Team &chooseTeam();
  Dim choosePieceLength(const Team &team);

  void launch(const Dim &count, int64_t threadsEach, function_ref<void(const Shape &)> body);
  void scanRun(const Team &team, const Shape &line, const Run &run);
  Value scanAcrossWarp(Value element, const Dim &lane);
  void joinPieces(const Dim &pieceLength, const Dim &pieces);

  Value load(Shape line, const Dim &place);
  void store(Value element, Shape line, const Dim &place);
  Value combine(Value lhs, Value rhs);

  const GpuKernelContext &context;
  GpuBuilder &b;
  Operation *combination;
  plan::LoadOp before;
  plan::LinearIndex index;
  Shape extents;
  size_t axis;
  /// The place of a line's last element.
  Dim last;
};

ScanEmitter::ScanEmitter(const GpuKernelContext &context, plan::KernelOp kernel)
    : context(context), b(context.b), combination(getOnlyStore(kernel).getValue().getDefiningOp()),
      before(combination->getOperand(0).getDefiningOp<plan::LoadOp>()),
      index(*plan::LinearIndex::match(before.getPosition())), extents(kernel.getExtentDims()),
      axis(plan::countParallelLoops(kernel)), last(extents[axis]) {}

Value ScanEmitter::load(Shape line, const Dim &place) {
  line[axis] = place;
  Type type = before.getType();
  Value stored = b.load(context.host.at(before.getBuffer()), getMemoryType(type), index.at(line));
  return fromMemory(b, stored, type);
}

void ScanEmitter::store(Value element, Shape line, const Dim &place) {
  line[axis] = place;
  b.store(toMemory(b, element, before.getType()), context.host.at(before.getBuffer()),
          index.at(line));
}

Value ScanEmitter::combine(Value lhs, Value rhs) {
  return emitElementwise(b, combination, {lhs, rhs});
}

/// A product of floats keeps its order: out of it, a part could overflow and then meet a zero.
const Team &ScanEmitter::chooseTeam() {
  constexpr double minColumnsForThreads = 8;
  constexpr double minLengthForWarps = 16;
  bool hasColumns = plan::estimate(index.strides[axis]) >= minColumnsForThreads;
  bool isShort = plan::estimate(last) < minLengthForWarps;
  return hasColumns || isShort || isFloatProduct() ? oneThread : oneWarp;
}

Dim ScanEmitter::choosePieceLength(const Team &team) {
  // One warp scans the ends of a line's pieces.
  constexpr int64_t maxPieces = 2048;
  Dim length = last + 1;
  if (isFloatProduct())
    return length;
  Shape lines = extents;
  lines[axis] = 1;
  Dim wanted = b.min(b.floorDiv(team.enough, product(lines)), maxPieces);
  Dim allowed = b.floorDiv(length, team.minPieceLength);
  if (wanted.getConstantOr(maxPieces) <= 1 || allowed.getConstantOr(maxPieces) <= 1)
    return length;
  return b.ceilDiv(length, b.min(wanted, allowed));
}

/// Runs `body` at `count` points along each line.
void ScanEmitter::launch(const Dim &count, int64_t threadsEach,
                         function_ref<void(const Shape &)> body) {
  Shape points = extents;
  points[axis] = count;
  int64_t pointsInBlock = plan::threadsPerBlock / threadsEach;
  Dim blocks = unlessEmpty(b, extents, b.ceilDiv(product(points), pointsInBlock));
  if (blocks == 0)
    return;
  context.emitLaunch({blocks}, [&] {
    Dim number = b.getBlockNumber() * pointsInBlock + b.floorDiv(b.getThreadNumber(), threadsEach);
    b.when(b.less(number, product(points)), [&] { body(b.delinearize(number, points)); });
  });
}

Value ScanEmitter::scanAcrossWarp(Value element, const Dim &lane) {
  for (int64_t distance = 1; distance < threadsPerWarp; distance *= 2) {
    Value combined = combine(b.shuffle(GpuBuilder::Shuffle::Up, element, distance), element);
    element = arith::SelectOp::create(b, b.less(lane, distance), element, combined);
  }
  return element;
}

void ScanEmitter::scanRun(const Team &team, const Shape &line, const Run &run) {
  bool isWarp = team.threads > 1;
  Dim lane = b.mod(b.getThreadNumber(), team.threads);
  int64_t loads = std::min(team.loads, b.ceilDiv(last, team.threads).getConstantOr(team.loads));
  auto getPlace = [&](const Dim &round) { return run.first + run.step * round; };

  auto scanStretch = [&](const Dim &start, ValueRange carried) {
    Shape rounds;
    Values elements;
    for (int64_t number = 0; number < loads; ++number) {
      const Dim &round = rounds.emplace_back(start + number * team.threads + lane);
      // Past the end, it takes the one element that nobody changes.
      elements.push_back(load(line, getPlace(b.select(b.atMost(round, run.rounds), round, 0))));
    }
    Value total = carried.front();
    for (Value &element : elements) {
      element = combine(total, isWarp ? scanAcrossWarp(element, lane) : element);
      total = isWarp ? b.shuffle(GpuBuilder::Shuffle::Index, element, threadsPerWarp - 1) : element;
    }
    for (auto [round, element] : llvm::zip_equal(rounds, elements))
      b.when(b.atMost(round, run.rounds), [&] { store(element, line, getPlace(round)); });
    return Values{total};
  };
  b.loop(1, run.rounds + 1, loads * team.threads, load(line, run.first), scanStretch);
}

void ScanEmitter::joinPieces(const Dim &pieceLength, const Dim &pieces) {
  launch(b.select(b.less(2, pieces), 1, 0), threadsPerWarp, [&](const Shape &line) {
    scanRun(oneWarp, line, {pieceLength - 1, pieceLength, pieces - 2});
  });
  launch(last + 1 - pieceLength, 1, [&](const Shape &point) {
    Dim place = pieceLength + point[axis];
    Dim endBefore = b.floorDiv(place, pieceLength) * pieceLength - 1;
    Value isPending = b.either(b.less(place, endBefore + pieceLength), b.equal(place, last));
    b.when(isPending, [&] {
      Value total = load(point, endBefore);
      store(combine(total, load(point, place)), point, place);
    });
  });
}

void ScanEmitter::emit() {
  const Team &team = chooseTeam();
  Dim pieceLength = choosePieceLength(team);
  bool isWhole = pieceLength == last + 1;
  Dim pieces = isWhole ? Dim(1) : b.ceilDiv(last + 1, pieceLength);
  launch(pieces, team.threads, [&](const Shape &point) {
    Dim first = isWhole ? Dim(0) : point[axis] * pieceLength;
    scanRun(team, point, {first, 1, b.min(pieceLength - 1, last - first)});
  });
  if (!isWhole)
    joinPieces(pieceLength, pieces);
}

} // namespace

void emitScanKernel(const GpuKernelContext &context, plan::KernelOp kernel) {
  ScanEmitter(context, kernel).emit();
}

} // namespace ingot
