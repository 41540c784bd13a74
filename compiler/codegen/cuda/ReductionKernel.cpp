// A kernel with a reduction. A team of threads computes each result, from one thread for a small
// window to the whole block for a long row. Neighbouring threads go along the reduction or across
// the results, whichever way memory is contiguous.

#include "compiler/codegen/cuda/BlockKernel.h"
#include "compiler/codegen/cuda/Team.h"
#include "compiler/codegen/cuda/ThreadLoop.h"

using namespace mlir;

namespace ingot {

using plan::threadsPerBlock;

/// If there are results enough, a thread takes this many vectors before its team grows.
constexpr int64_t roundsAlong = 4;
/// Across results it takes this many in any case, since merging costs a barrier.
constexpr int64_t roundsAcross = 8;
/// Across results, so many neighbours read one row of terms together, as a power of two.
constexpr int64_t rowExponent = 3;
/// A thread's state may take this much shared memory. Each result has at most 16 bytes a lane.
constexpr int64_t maxSharedStateBytes = 128;
constexpr int64_t maxResultBytes = 16;

namespace {

/// One thread's part of a reduction.
struct TermLoop {
  /// Takes the vectors of terms from `first` on, a `step` apart.
  Values emit(Accumulator &accumulator, const Lanes &outer, const Dim &first, const Dim &step);

  const GpuKernelContext &context;
  plan::ReduceOp reduce;
  /// Along the reduction. There is one if the results have several.
  int64_t lanes = 1;
  int64_t unrolling = 1;
};

Values TermLoop::emit(Accumulator &accumulator, const Lanes &outer, const Dim &first,
                      const Dim &step) {
  GpuBuilder &b = context.b;
  Block &block = reduce.getBlock();
  auto locate = [&](const Dim &number) {
    Shape point = outer.point;
    point.append(locateVector(b, number, accumulator.getExtents(), lanes));
    return outer.count > 1 ? Lanes{point, outer.loop, outer.count}
                           : Lanes{point, point.size() - 1, lanes};
  };
  Dim end = b.floorDiv(product(accumulator.getExtents()), lanes);
  auto takeRounds = [&](const Dim &number, ValueRange carried) {
    Values state = carried;
    for (Round &round : emitRounds(context, block, number, end, step, unrolling, locate))
      for (auto [value, next] : llvm::zip_equal(state, accumulator.accumulate(round.body, state)))
        value = b.createOrFold<arith::SelectOp>(round.exists, next, value);
    return state;
  };
  Values initial = accumulator.getInitialState(lanes * outer.count);
  auto takeOnce = [&] { return takeRounds(first, initial); };
  bool needsLoop = getKnownCondition(b.atMost(end, step * unrolling)) != true;
  Values state = needsLoop ? b.loop(first, end, step * unrolling, initial, takeRounds)
                           : b.branch(b.less(first, end), takeOnce, [&] { return initial; });
  return outer.count > 1 ? state : accumulator.mergeLanes(state);
}

class ReductionKernel : public BlockKernel {
public:
  ReductionKernel(const GpuKernelContext &context, plan::KernelOp kernel,
                  const std::optional<Dim> &chainShare);

  Dim countBlocks() override { return b.ceilDiv(results, share); }
  void emit(const Dim &block) override;

private:
  bool shouldGoAlong();
  void chooseVectors();
  void chooseTeam();
  void emitResult(const Dim &number, Value exists);

  const GpuKernelContext &context;
  GpuBuilder &b;
  plan::KernelOp kernel;
  plan::ReduceOp reduce;
  Shape extents, reduced;
  std::optional<Dim> chainShare;
  TermLoop terms;
  Team team;
  /// Across the results. The next two count such vectors.
  int64_t lanes = 1;
  Dim results, share;
};

ReductionKernel::ReductionKernel(const GpuKernelContext &context, plan::KernelOp kernel,
                                 const std::optional<Dim> &chainShare)
    : context(context), b(context.b), kernel(kernel), reduce(plan::getReduction(kernel)),
      extents(kernel.getExtentDims()), reduced(reduce.getExtentDims()), chainShare(chainShare),
      terms{context, reduce} {
  team.areNeighbours = shouldGoAlong();
  chooseVectors();
  results = b.floorDiv(product(extents), lanes);
  if (chainShare)
    share = b.floorDiv(*chainShare, lanes);
  chooseTeam();
  if (!chainShare)
    share = team.countTeams(b);
}

bool ReductionKernel::shouldGoAlong() {
  if (extents.empty() || reduced.empty())
    return extents.empty();
  // The parts of a split reduction are far apart, and differ in length.
  if (reduce.getTotal() && extents.size() == 1)
    return true;
  int64_t across = BodyCost(reduce.getBlock(), extents.size() - 1).scatteredAccesses;
  int64_t along =
      BodyCost(reduce.getBlock(), extents.size() + reduced.size() - 1).scatteredAccesses;
  return along == across ? plan::estimate(reduced.back()) >= roundsAcross : along < across;
}

void ReductionKernel::chooseVectors() {
  if (reduced.empty() || isSmall(product(extents) * product(reduced)))
    return;
  if (team.areNeighbours) {
    bool isLastSplit = reduce.getTotal() && reduced.size() == 1;
    Shape multiples{reduced.back(), isLastSplit ? Dim(reduce.getTotal()) : Dim(0)};
    terms.lanes = chooseLanes(&reduce.getBlock(), extents.size() + reduced.size() - 1, multiples);
    return;
  }
  lanes = chooseLanes({&kernel.getBlock(), &reduce.getBlock()}, extents.size() - 1,
                      {extents.back(), chainShare.value_or(0)});
  while (lanes > 1 && lanes * reduce.getNumResults() * maxResultBytes > maxSharedStateBytes)
    lanes /= 2;
}

/// A team is as large as coalescing asks for, and larger while there are threads to spare and terms
/// for them. Run-time sizes can be anything, so then the host chooses at run time.
void ReductionKernel::chooseTeam() {
  Dim vectors = b.floorDiv(product(reduced), terms.lanes);
  bool fitsShared = reduce.getNumResults() * maxResultBytes <= maxSharedStateBytes;
  Dim least, most;
  if (team.areNeighbours) {
    least = floorLog2(b, b.floorDiv(vectors, roundsAlong), 0, Team::warpExponent);
    most = floorLog2(b, 2 * vectors - 1, 0, fitsShared ? Team::blockExponent : Team::warpExponent);
  } else if (fitsShared) {
    Dim row = floorLog2(b, 2 * b.floorDiv(extents.back(), lanes) - 1, 0, Team::warpExponent);
    most = b.min(floorLog2(b, b.floorDiv(vectors, roundsAcross), 0, Team::blockExponent),
                 Team::blockExponent - b.min(row, rowExponent));
    least = most == 0 ? most : b.min(Team::warpExponent - row, most);
  }
  Dim spare = chainShare ? b.floorDiv(threadsPerBlock, share) : b.floorDiv(threadsPerGpu, results);
  int64_t atLeast = least.getConstantOr(0);
  int64_t atMost = most.getConstantOr(Team::blockExponent);
  team.exponent = floorLog2(b, spare, atLeast, atMost);
  if (!least.isConstant() || !most.isConstant())
    team.exponent = b.max(least, b.min(team.exponent, most));
  team.maxExponent = team.exponent.getConstantOr(atMost);
  if (!fitsShared)
    team.maxExponent = std::min(team.maxExponent, Team::warpExponent);

  Dim rounds = b.ceilDiv(vectors, int64_t{1} << team.exponent.getConstantOr(atLeast));
  terms.unrolling = chooseUnrolling(reduce.getBlock(), lanes * terms.lanes, rounds);
}

void ReductionKernel::emit(const Dim &block) {
  Dim end = b.min((block + 1) * share, results);
  Dim teams = team.countTeams(b);
  auto emitRound = [&](const Dim &done) {
    Dim number = block * share + done + team.getNumber(b);
    emitResult(number, b.less(number, end));
  };
  if (!chainShare || getKnownCondition(b.atMost(share, teams)) == true)
    return emitRound(0);
  b.loop(0, end - block * share, teams, [&](const Dim &done) {
    emitRound(done);
    if (team.spansWarps())
      b.barrier();
  });
}

/// A team without a result takes part in the merge all the same.
void ReductionKernel::emitResult(const Dim &number, Value exists) {
  Lanes outer{locateVector(b, number, extents, lanes), extents.size() - 1, lanes};
  Accumulator accumulator(b, reduce, outer.point);
  Dim member = team.getMember(b);
  Values state = b.branch(
      exists, [&] { return terms.emit(accumulator, outer, member, team.getSize(b)); },
      [&] { return accumulator.getInitialState(lanes); });
  state = team.merge(b, accumulator, state);
  b.when(b.both(exists, b.equal(member, 0)), [&] {
    BodyEmitter epilogue(b, context.host, outer);
    accumulator.defineResults(epilogue, state);
    epilogue.emitBlock(kernel.getBlock());
  });
}

} // namespace

std::unique_ptr<BlockKernel> createReductionKernel(const GpuKernelContext &context,
                                                   plan::KernelOp kernel,
                                                   const std::optional<Dim> &share) {
  return std::make_unique<ReductionKernel>(context, kernel, share);
}

void emitPoint(const GpuKernelContext &context, plan::KernelOp kernel, const Lanes &lanes) {
  BodyEmitter body(context.b, context.host, lanes);
  if (plan::ReduceOp reduce = plan::getReduction(kernel)) {
    Accumulator accumulator(context.b, reduce, lanes.point);
    accumulator.defineResults(body, TermLoop{context, reduce}.emit(accumulator, lanes, 0, 1));
  }
  body.emitBlock(kernel.getBlock());
}

} // namespace ingot
