// Barriers, and the instructions by which the lanes of a warp exchange values.
#include "test/cuda/ptx/Block.h"
#include "test/cuda/ptx/Lanewise.h"
#include "test/cuda/ptx/Opcodes.h"

#include <algorithm>

namespace ingot::ptx {
namespace {

/// Calls `visit` for each set of the arrived lanes that name one another as members.
template <class Visit>
void forEachTeam(Warp &warp, const Instruction &instruction, Mask lanes, Visit visit) {
  const Mask *members = warp.lanesAt<Mask>(instruction.members);
  for (Mask left = lanes; left != 0;) {
    unsigned leader = firstLane(left);
    if (!hasLane(members[leader], leader))
      throw Fault{leader, "the mask " + hexadecimal(members[leader]) + " omits the lane itself"};
    Mask alike = 0;
    for (unsigned lane = 0; lane < warpSize; ++lane)
      alike |= Mask{members[lane] == members[leader]} << lane;
    Mask team = members[leader] & lanes;
    if ((team & ~alike) != 0)
      throw Fault{leader, "the lanes of the mask " + hexadecimal(members[leader]) +
                              " do not all give that mask"};
    visit(team);
    left &= ~team;
  }
}

void setAll(Warp &warp, Location location, uint32_t value, Mask lanes) {
  PerLane<uint32_t> values;
  values.fill(value);
  warp.set(location, values, lanes);
}

enum class Shuffle : uint8_t { Up, Down, Butterfly, Index };

/// The lane to read, which is the lane itself if the one asked for is outside its segment.
template <Shuffle Mode>
std::pair<unsigned, bool> shuffleSource(int lane, uint32_t b, uint32_t c) {
  int amount = b % warpSize, segment = (c >> 8) % warpSize;
  int lowest = lane & segment, bound = lowest | (c % warpSize & ~segment);
  int source = lowest | (amount & ~segment);
  if (Mode == Shuffle::Up)
    source = lane - amount;
  else if (Mode == Shuffle::Down)
    source = lane + amount;
  else if (Mode == Shuffle::Butterfly)
    source = lane ^ amount;
  bool isInside = Mode == Shuffle::Up ? source >= bound : source <= bound;
  return {isInside ? source : lane, isInside};
}

template <Shuffle Mode>
void shuffle(Warp &warp, const Instruction &instruction, Mask lanes) {
  const auto &operands = instruction.operands;
  Lanes<uint32_t> a(warp, operands[2]), b(warp, operands[3]), c(warp, operands[4]);
  PerLane<uint32_t> sources, values;
  Mask inside = 0;
  for (unsigned lane = 0; lane < warpSize; ++lane) {
    auto [source, isInside] = shuffleSource<Mode>(lane, b[lane], c[lane]);
    sources[lane] = source;
    inside |= Mask{isInside} << lane;
  }
  for (unsigned lane = 0; lane < warpSize; ++lane)
    values[lane] = a[sources[lane]];
  forEachTeam(warp, instruction, lanes, [&](Mask team) {
    if (team == allLanes)
      return;
    forEachLane(team, [&](unsigned lane) {
      if (!hasLane(team, sources[lane]))
        throw Fault{lane, "divergent warp operation: it reads lane " +
                              std::to_string(sources[lane]) + ", which takes no part"};
    });
  });
  warp.set(operands[0], values, lanes);
  warp.setPredicate(operands[1], inside, lanes);
}

enum class Vote : uint8_t { All, Any, Uniform, Ballot };

void vote(Warp &warp, const Instruction &instruction, Mask lanes) {
  auto mode = static_cast<Vote>(instruction.immediate);
  Mask votes = warp.predicate(instruction.operands[1]);
  forEachTeam(warp, instruction, lanes, [&](Mask team) {
    Mask ayes = votes & team;
    if (mode == Vote::Ballot) {
      setAll(warp, instruction.operands[0], ayes, team);
      return;
    }
    bool holds = mode == Vote::Any ? ayes != 0 : ayes == team || (mode == Vote::Uniform && !ayes);
    warp.setPredicate(instruction.operands[0], holds ? team : 0, team);
  });
}

template <class Word, bool NeedsAll>
void match(Warp &warp, const Instruction &instruction, Mask lanes) {
  Lanes<Word> values(warp, instruction.operands[2]);
  PerLane<Mask> matches{};
  Mask unanimous = 0;
  forEachTeam(warp, instruction, lanes, [&](Mask team) {
    forEachLane(team, [&](unsigned lane) {
      Mask alike = 0;
      forEachLane(team,
                  [&](unsigned other) { alike |= Mask{values[other] == values[lane]} << other; });
      matches[lane] = !NeedsAll || alike == team ? alike : 0;
      unanimous |= alike == team ? team : 0;
    });
  });
  warp.set(instruction.operands[0], matches, lanes);
  warp.setPredicate(instruction.operands[1], unanimous, lanes);
}

constexpr auto minimum = [](auto a, auto b) { return std::min(a, b); };
constexpr auto maximum = [](auto a, auto b) { return std::max(a, b); };

template <class T, class Combine>
void reduce(Warp &warp, const Instruction &instruction, Mask lanes) {
  Lanes<T> values(warp, instruction.operands[1]);
  forEachTeam(warp, instruction, lanes, [&](Mask team) {
    T total = values[firstLane(team)];
    forEachLane(team & (team - 1), [&](unsigned lane) { total = Combine()(total, values[lane]); });
    setAll(warp, instruction.operands[0], total, team);
  });
}

void synchronizeWarp(Warp &warp, const Instruction &instruction, Mask lanes) {
  forEachTeam(warp, instruction, lanes,
              [&](Mask team) { warp.block.ordering.synchronizeLanes(warp.index, team); });
}

void activeMask(Warp &warp, const Instruction &instruction, Mask lanes) {
  setAll(warp, instruction.operands[0], lanes, lanes);
}

/// Runs while all threads are at the barrier: counts those whose predicate is true.
void countAtBarrier(Warp &warp, const Instruction &instruction, Mask lanes) {
  uint32_t count = 0;
  for (const Warp &other : warp.block.allWarps())
    for (auto [barrier, waiting] : other.groups())
      count += std::popcount(other.predicate(barrier->operands[1]) & waiting);
  setAll(warp, instruction.operands[0], count, lanes);
}

constexpr auto isZero = [](uint32_t count) { return count == 0; };
constexpr auto isNotZero = [](uint32_t count) { return count != 0; };

/// The last operand names the members.
void emitCollective(Statement &statement, Handler handler, std::span<const Value> results,
                    std::span<const Value> sources, int64_t immediate = 0) {
  statement.require("sync");
  statement.expectOperands((results.empty() ? 0 : 1) + sources.size() + 1);
  Value members = statement.source(statement.operandCount() - 1, b32);
  statement.emit(handler, results, sources).immediate = immediate;
  statement.builder.makeCollective(members);
}

/// `d` or `d|p`.
std::array<Value, 2> resultAndPredicate(Statement &statement) {
  std::span<const Operand> results = statement.alternatives(0);
  return {statement.result(results[0], b32),
          statement.result(results.size() == 2 ? results[1] : Operand(), pred)};
}

void translateShuffle(Statement &statement) {
  static constexpr Handler handlers[] = {shuffle<Shuffle::Up>, shuffle<Shuffle::Down>,
                                         shuffle<Shuffle::Butterfly>, shuffle<Shuffle::Index>};
  statement.require("b32");
  std::array sources = {statement.source(1, b32), statement.source(2, b32),
                        statement.source(3, b32)};
  emitCollective(statement, handlers[statement.requireOneOf({"up", "down", "bfly", "idx"})],
                 resultAndPredicate(statement), sources);
}

void translateVote(Statement &statement) {
  size_t mode = statement.requireOneOf({"all", "any", "uni", "ballot"});
  bool isBallot = static_cast<Vote>(mode) == Vote::Ballot;
  statement.require(isBallot ? "b32" : "pred");
  emitCollective(statement, vote, std::array{statement.result(0, isBallot ? b32 : pred)},
                 std::array{statement.source(1, pred)}, mode);
}

void translateMatch(Statement &statement) {
  static constexpr Handler handlers[2][2] = {{match<uint32_t, false>, match<uint32_t, true>},
                                             {match<uint64_t, false>, match<uint64_t, true>}};
  size_t isWide = statement.requireOneOf({"b32", "b64"});
  emitCollective(statement, handlers[isWide][statement.requireOneOf({"any", "all"})],
                 resultAndPredicate(statement),
                 std::array{statement.source(1, isWide ? b64 : b32)});
}

void translateReduction(Statement &statement) {
  bool isSigned = statement.requireOneOf({"s32", "u32", "b32"}) == 0;
  Handler handlers[] = {
      reduce<uint32_t, std::plus<>>,
      reduce<uint32_t, std::bit_and<>>,
      reduce<uint32_t, std::bit_or<>>,
      reduce<uint32_t, std::bit_xor<>>,
      isSigned ? reduce<int32_t, decltype(minimum)> : reduce<uint32_t, decltype(minimum)>,
      isSigned ? reduce<int32_t, decltype(maximum)> : reduce<uint32_t, decltype(maximum)>,
  };
  emitCollective(statement,
                 handlers[statement.requireOneOf({"add", "and", "or", "xor", "min", "max"})],
                 std::array{statement.result(0, b32)}, std::array{statement.source(1, b32)});
}

void translateActiveMask(Statement &statement) {
  statement.require("b32");
  statement.emitPlain(activeMask, b32, {});
}

void makeBarrier(Statement &statement, Instruction &instruction, uint64_t number) {
  instruction.flow = Flow::Barrier;
  instruction.immediate = number;
  instruction.isAligned = statement.take("aligned") || statement.name() == "bar";
}

void translateBarrierReduction(Statement &statement) {
  statement.expectOperands(3);
  size_t operation = statement.requireOneOf({"popc", "and", "or"});
  statement.require(operation == 0 ? "u32" : "pred");
  // All are true if none is false.
  Operand counted = statement.operand(2);
  counted.isNegated ^= operation == 1;
  Value count =
      operation == 0 ? statement.result(0, b32) : statement.builder.temporary(Shape::Narrow);
  uint64_t number = statement.integer(1);
  makeBarrier(statement, statement.emit(countAtBarrier, count, {statement.source(counted, pred)}),
              number);
  if (operation != 0)
    statement.emit(operation == 1 ? lanewise<isZero> : lanewise<isNotZero>,
                   statement.result(0, pred), {count});
}

void translateBarrier(Statement &statement) {
  statement.take("cta");
  if (statement.take("warp")) {
    emitCollective(statement, synchronizeWarp, {}, {});
  } else if (statement.take("red")) {
    translateBarrierReduction(statement);
  } else {
    statement.require("sync");
    if (statement.operandCount() != 1)
      statement.fail("is known only as a barrier of the whole block");
    uint64_t number = statement.integer(0);
    makeBarrier(statement, statement.builder.emit(nullptr, {}, {}), number);
  }
}

} // namespace

std::span<const Opcode> collectiveOpcodes() {
  static constexpr Opcode opcodes[] = {
      {"activemask", translateActiveMask},
      {"bar", translateBarrier},
      {"barrier", translateBarrier},
      {"match", translateMatch},
      {"redux", translateReduction},
      {"shfl", translateShuffle},
      {"vote", translateVote},
  };
  return opcodes;
}

} // namespace ingot::ptx
