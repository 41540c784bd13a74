// Loads, stores, asynchronous copies and conversions between state spaces.
#include "test/cuda/ptx/Block.h"
#include "test/cuda/ptx/Lanewise.h"
#include "test/cuda/ptx/Opcodes.h"

namespace ingot::ptx {
namespace {

/// The operands are the `Count` elements, then the address.
template <class T, size_t Count>
void load(Warp &warp, const Instruction &instruction, Mask lanes) {
  Access access(warp, instruction, instruction.operands[Count], instruction.immediate, lanes,
                sizeof(T) * Count, AccessKind::Read);
  Parts parts;
  if (lanes != allLanes)
    std::memset(&parts, 0, warpSize * sizeof(T) * Count);
  warp.block.transfer(access, instruction.space, parts);
  const auto *elements = reinterpret_cast<const T *>(&parts);
  alignas(64) PerLane<WordOf<T>> words[Count];
#pragma clang loop unroll(disable)
  for (unsigned lane = 0; lane < warpSize; ++lane)
    for (size_t i = 0; i < Count; ++i)
      words[i][lane] = toWord(elements[lane * Count + i]);
  for (size_t i = 0; i < Count; ++i)
    warp.set(instruction.operands[i], words[i], lanes);
}

/// The operands are the `Count` elements, then the address.
template <class T, size_t Count>
void store(Warp &warp, const Instruction &instruction, Mask lanes) {
  Access access(warp, instruction, instruction.operands[Count], instruction.immediate, lanes,
                sizeof(T) * Count, AccessKind::Write);
  Parts parts;
  auto *elements = reinterpret_cast<T *>(&parts);
  const WordOf<T> *words[Count];
  for (size_t i = 0; i < Count; ++i)
    words[i] = warp.lanesAt<WordOf<T>>(instruction.operands[i]);
#pragma clang loop unroll(disable) vectorize(assume_safety)
  for (unsigned lane = 0; lane < warpSize; ++lane)
    for (size_t i = 0; i < Count; ++i)
      elements[lane * Count + i] = words[i][lane];
  warp.block.transfer(access, instruction.space, parts);
}

template <class T>
Handler transferOf(size_t count, AccessKind kind) {
  bool reads = kind == AccessKind::Read;
  if (count == 1)
    return reads ? load<T, 1> : store<T, 1>;
  if (count == 2)
    return reads ? load<T, 2> : store<T, 2>;
  if constexpr (sizeof(T) < 8)
    return reads ? load<T, 4> : store<T, 4>;
  return nullptr;
}

Handler transferHandler(Type type, size_t count, AccessKind kind) {
  bool isSigned = type.kind == Type::Signed;
  switch (type.bytes) {
  case 1:
    return isSigned ? transferOf<int8_t>(count, kind) : transferOf<uint8_t>(count, kind);
  case 2:
    return isSigned ? transferOf<int16_t>(count, kind) : transferOf<uint16_t>(count, kind);
  case 4:
    return transferOf<uint32_t>(count, kind);
  case 8:
    return transferOf<uint64_t>(count, kind);
  default:
    return nullptr;
  }
}

void fence(Warp &warp, const Instruction &, Mask) { warp.block.ordering.fence(); }

void ignoreCacheHints(Statement &statement) {
  statement.ignore({"ca", "cg", "cs", "lu", "cv", "wb", "wt"});
  statement.ignoreStartingWith("L1::");
  statement.ignoreStartingWith("L2::");
}

Coherence takeCoherence(Statement &statement) {
  statement.take("weak");
  if (statement.take("nc"))
    return Coherence::ReadOnly;
  if (statement.has("release"))
    statement.builder.emit(fence, {}, {});
  if (!statement.takeOneOf({"volatile", "relaxed", "acquire", "release"}))
    return Coherence::Weak;
  statement.takeOneOf({"cta", "gpu", "sys"});
  return Coherence::Strong;
}

constexpr auto extendSign = []<class T>(T a) -> int32_t { return a; };

/// A kernel's parameters stay the same throughout a launch, so reading one is only a copy.
bool loadKernelParameter(Statement &statement, Type type, std::span<const Value> results) {
  const Operand &address = statement.operand(1), &base = address.elements[0];
  if (base.kind != Operand::Variable || base.space != Space::Parameter)
    return false;
  uint64_t offset = base.literal.bits + address.literal.bits;
  uint64_t size = type.bytes * results.size(), limit = statement.builder.parameterBytes();
  if (size == 0 || offset % size != 0 || offset > limit || size > limit - offset)
    return false;
  for (Value result : results) {
    Value value = statement.builder.preset({Preset::Parameter, type.shape(), offset, type.bytes});
    if (type.kind == Type::Signed && type.bytes < 4)
      statement.emit(type.bytes == 1 ? lanewise<extendSign, int8_t> : lanewise<extendSign, int16_t>,
                     result, {value});
    else
      statement.copy(result, value);
    offset += type.bytes;
  }
  return true;
}

void translateTransfer(Statement &statement) {
  AccessKind kind = statement.name() == "st" ? AccessKind::Write : AccessKind::Read;
  Type type = statement.takeType();
  std::optional<size_t> vector = statement.takeOneOf({"v2", "v4"});
  size_t count = vector ? 2 << *vector : 1;
  Coherence coherence = takeCoherence(statement);
  ignoreCacheHints(statement);
  statement.expectOperands(2);
  AddressOperand address =
      statement.address(kind == AccessKind::Read ? 1 : 0, statement.takeSpace());
  if (address.space == Space::Shared || address.space == Space::Generic)
    statement.builder.noteSharedAccess(type.bytes * count);

  std::vector<Value> results, sources;
  if (kind == AccessKind::Read)
    results = statement.results(0, type, count);
  else
    sources = statement.sources(1, type, count);
  if (kind == AccessKind::Read && loadKernelParameter(statement, type, results))
    return;
  sources.push_back(address.base);
  Instruction &instruction = statement.emit(transferHandler(type, count, kind), results, sources);
  instruction.immediate = address.offset;
  instruction.space = address.space;
  instruction.coherence = coherence;
}

/// The operands are the target, the source and how many bytes to read; the rest are zero. The
/// immediate holds the source's offset above the target's.
template <uint32_t Size>
void copyAsynchronously(Warp &warp, const Instruction &instruction, Mask lanes) {
  const auto &operands = instruction.operands;
  Access read(warp, instruction, operands[1], instruction.immediate >> 32, lanes, Size,
              AccessKind::Read);
  const uint32_t *sizes = warp.lanesAt<uint32_t>(operands[2]);
  Mask whole = 0, empty = 0;
  for (unsigned lane = 0; lane < warpSize; ++lane) {
    whole |= Mask{sizes[lane] == Size} << lane;
    empty |= Mask{sizes[lane] == 0} << lane;
  }
  // The PTX ISA makes no exception from alignment for a copy that reads nothing.
  read.checkAlignment(Space::Global);
  Parts parts{};
  forEachLane(lanes & ~whole & ~empty, [&](unsigned lane) {
    if (sizes[lane] > Size)
      read.fail(Space::Global, lane, "has a source size of " + std::to_string(sizes[lane]));
    std::memcpy(&parts.bytes[lane * Size], warp.block.global.admit(read, lane, sizes[lane]),
                sizes[lane]);
  });
  read.lanes &= whole;
  if (read.lanes != 0)
    warp.block.transfer(read, Space::Global, parts);

  Access write(warp, instruction, operands[0], static_cast<int32_t>(instruction.immediate), lanes,
               Size, AccessKind::Write);
  write.checkAlignment(Space::Shared);
  warp.block.noteTraffic(write, Space::Shared);
  warp.block.shared.startCopy(write, parts);
}

void commitCopies(Warp &warp, const Instruction &, Mask lanes) {
  warp.block.shared.commitCopies(warp, lanes);
}

void awaitCopies(Warp &warp, const Instruction &instruction, Mask lanes) {
  warp.block.shared.awaitCopies(warp, lanes, instruction.immediate);
}

constexpr auto sizeUnlessIgnored = [](uint32_t size, bool isIgnored) -> uint32_t {
  return isIgnored ? 0 : size;
};

Value sourceSizeOf(Statement &statement, uint64_t size) {
  Value whole = statement.builder.constant(Shape::Narrow, size);
  if (statement.operandCount() == 3)
    return whole;
  statement.expectOperands(4);
  const Operand &operand = statement.operand(3);
  if (operand.kind == Operand::Register && operand.value.shape == Shape::Predicate)
    return statement.compute(lanewise<sizeUnlessIgnored>, Shape::Narrow,
                             {whole, statement.source(operand, pred)});
  return statement.source(operand, b32);
}

void translateCopy(Statement &statement) {
  bool bypassesFirstLevel = statement.requireOneOf({"ca", "cg"}) == 1;
  statement.requireOneOf({"shared", "shared::cta"});
  statement.require("global");
  statement.ignoreStartingWith("L2::");
  uint64_t size = statement.integer(2);
  if (size != 16 && (bypassesFirstLevel || (size != 4 && size != 8)))
    statement.fail("cannot copy " + std::to_string(size) + " bytes");
  statement.builder.noteSharedAccess(size);
  AddressOperand to = statement.address(0, Space::Shared);
  AddressOperand from = statement.address(1, Space::Global);
  Handler handlers[] = {copyAsynchronously<4>, copyAsynchronously<8>, copyAsynchronously<16>};
  std::array sources = {to.base, from.base, sourceSizeOf(statement, size)};
  statement.builder.emit(handlers[size / 8], {}, sources).immediate =
      from.offset << 32 | static_cast<uint32_t>(to.offset);
}

void translateAsynchronous(Statement &statement) {
  statement.require("async");
  if (statement.take("commit_group")) {
    statement.builder.emit(commitCopies, {}, {});
  } else if (statement.take("wait_group")) {
    uint64_t pendingGroups = statement.integer(0);
    statement.builder.emit(awaitCopies, {}, {}).immediate = pendingGroups;
  } else if (statement.take("wait_all")) {
    statement.builder.emit(commitCopies, {}, {});
    statement.builder.emit(awaitCopies, {}, {});
  } else {
    translateCopy(statement);
  }
}

constexpr auto addWindow = [](uint64_t address, uint64_t window) { return address + window; };
constexpr auto isInWindow = [](uint64_t address, uint64_t window) {
  return address >> 56 == window >> 56;
};

void translateAddressConversion(Statement &statement) {
  statement.require("u64");
  statement.expectOperands(2);
  uint64_t window = windowOf(statement.takeSpace());
  Value shift = statement.builder.constant(Shape::Wide, statement.take("to") ? -window : window);
  statement.emit(lanewise<addWindow>, statement.result(0, b64), {statement.source(1, b64), shift});
}

void translateSpaceTest(Statement &statement) {
  statement.expectOperands(2);
  Value window = statement.builder.constant(Shape::Wide, windowOf(statement.takeSpace()));
  statement.emit(lanewise<isInWindow>, statement.result(0, pred),
                 {statement.source(1, b64), window});
}

void translateFence(Statement &statement) {
  statement.takeOneOf({"sc", "acq_rel"});
  bool isWithinBlock = statement.requireOneOf({"cta", "gl", "gpu", "sys"}) == 0;
  if (!isWithinBlock)
    statement.builder.emit(fence, {}, {});
}

void translatePrefetch(Statement &statement) {
  statement.requireOneOf({"L1", "L2", "L2::evict_last", "L2::evict_normal"});
  statement.address(0, statement.takeSpace());
}

} // namespace

std::span<const Opcode> memoryOpcodes() {
  static constexpr Opcode opcodes[] = {
      {"cp", translateAsynchronous}, {"cvta", translateAddressConversion},
      {"fence", translateFence},     {"isspacep", translateSpaceTest},
      {"ld", translateTransfer},     {"ldu", translateTransfer},
      {"membar", translateFence},    {"prefetch", translatePrefetch},
      {"st", translateTransfer},
  };
  return opcodes;
}

} // namespace ingot::ptx
