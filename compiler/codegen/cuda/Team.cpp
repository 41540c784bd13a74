#include "compiler/codegen/cuda/Team.h"

#include "compiler/codegen/body/Elementwise.h"
#include "dialects/plan/Placement.h"

using namespace mlir;

namespace ingot {

static_assert(int64_t{1} << Team::blockExponent == plan::threadsPerBlock);
static_assert(int64_t{1} << Team::warpExponent == threadsPerWarp);

Dim floorLog2(GpuBuilder &b, const Dim &value, int64_t least, int64_t most) {
  Dim exponent = least;
  for (int64_t next = least + 1; next <= most; ++next)
    exponent = b.select(b.atMost(int64_t{1} << next, value), next, exponent);
  return exponent;
}

Dim powerOfTwo(GpuBuilder &b, const Dim &exponent) {
  if (exponent.isConstant())
    return int64_t{1} << exponent.getConstantTerm();
  Value one = b.materialize(1);
  return Dim(arith::ShLIOp::create(b, one, b.materialize(exponent)));
}

/// The lowest `count` bits of the thread's number.
static Dim getLowBits(GpuBuilder &b, const Dim &count) {
  if (count.isConstant())
    return b.mod(b.getThreadNumber(), powerOfTwo(b, count));
  Value mask = b.materialize(powerOfTwo(b, count) - 1);
  return Dim(arith::AndIOp::create(b, b.materialize(b.getThreadNumber()), mask));
}

/// The others.
static Dim getHighBits(GpuBuilder &b, const Dim &count) {
  if (count.isConstant())
    return count == Team::blockExponent ? 0 : b.floorDiv(b.getThreadNumber(), powerOfTwo(b, count));
  Value shift = b.materialize(count);
  return Dim(arith::ShRUIOp::create(b, b.materialize(b.getThreadNumber()), shift));
}

Dim Team::getNumber(GpuBuilder &b) const {
  return areNeighbours ? getHighBits(b, exponent) : getLowBits(b, blockExponent - exponent);
}

Dim Team::getMember(GpuBuilder &b) const {
  return areNeighbours ? getLowBits(b, exponent) : getHighBits(b, blockExponent - exponent);
}

/// A short loop, which is unrolled if its bounds are known.
static Values repeat(GpuBuilder &b, const Dim &begin, const Dim &end, Values state,
                     function_ref<Values(const Dim &, ValueRange)> body) {
  if (!begin.isConstant() || !end.isConstant())
    return b.loop(begin, end, 1, state, body);
  for (int64_t round = begin.getConstantTerm(); round < end.getConstantTerm(); ++round)
    state = body(round, state);
  return state;
}

namespace {

/// A state for each thread of the block, in shared memory.
class SharedStates {
public:
  SharedStates(GpuBuilder &b, ValueRange state) : b(b), types(state.getTypes()) {
    int64_t bytes = 0;
    for (Value value : state) {
      starts.push_back(bytes);
      bytes += plan::threadsPerBlock * countLanes(value) *
               plan::getElementBytes(getElementTypeOrSelf(value));
    }
    memory = b.getSharedMemory(bytes);
  }

  void store(ValueRange state, const Dim &thread) {
    for (auto [part, value] : llvm::enumerate(state))
      b.store(toMemory(b, value, getElementTypeOrSelf(value)), memory, locate(part, thread));
  }

  Values load(const Dim &thread) {
    Values state;
    for (auto [part, type] : llvm::enumerate(types)) {
      Type element = getElementTypeOrSelf(type);
      Value stored = b.load(memory, getMemoryType(element), locate(part, thread), getLanes(part));
      state.push_back(fromMemory(b, stored, element));
    }
    return state;
  }

private:
  int64_t getLanes(size_t part) const {
    auto vector = dyn_cast<VectorType>(types[part]);
    return vector ? vector.getNumElements() : 1;
  }

  Dim locate(size_t part, const Dim &thread) const {
    return starts[part] / plan::getElementBytes(getElementTypeOrSelf(types[part])) +
           thread * getLanes(part);
  }

  GpuBuilder &b;
  SmallVector<Type> types;
  SmallVector<int64_t> starts;
  Value memory;
};

} // namespace

Values Team::merge(GpuBuilder &b, Accumulator &accumulator, Values state) const {
  // The bits of a thread's number that tell the members apart.
  Dim lowBit = areNeighbours ? Dim(0) : blockExponent - exponent;
  Dim endBit = areNeighbours ? exponent : Dim(blockExponent);
  state =
      repeat(b, lowBit, b.min(endBit, warpExponent), state, [&](const Dim &bit, ValueRange own) {
        Dim distance = powerOfTwo(b, bit);
        Values other = llvm::map_to_vector(
            own, [&](Value value) { return b.shuffle(GpuBuilder::Shuffle::Xor, value, distance); });
        return accumulator.merge(own, other);
      });
  if (!spansWarps())
    return state;

  Dim lowWarpBit = b.max(lowBit, warpExponent);
  auto mergeWarps = [&] {
    SharedStates shared(b, state);
    shared.store(state, b.getThreadNumber());
    b.barrier();
    auto collect = [&] {
      Dim distance = powerOfTwo(b, lowWarpBit);
      Dim warps = powerOfTwo(b, endBit - lowWarpBit);
      return repeat(b, 1, warps, state, [&](const Dim &warp, ValueRange sofar) {
        return accumulator.merge(sofar, shared.load(b.getThreadNumber() + warp * distance));
      });
    };
    return b.branch(b.equal(getMember(b), 0), collect, [&] { return state; });
  };
  return b.branch(b.less(lowWarpBit, endBit), mergeWarps, [&] { return state; });
}

} // namespace ingot
