// PTX from a compiler names thousands of registers, most of them used once. Reusing their
// locations keeps a warp's register file in the host's first-level cache.
#include "test/cuda/ptx/ProgramBuilder.h"

#include "test/cuda/ptx/Errors.h"

#include <algorithm>
#include <limits>

namespace ingot::ptx {
namespace {

constexpr uint32_t sharedGap = 256;
constexpr uint64_t maxValues = 1 << 24;
constexpr uint64_t maxInstructions = 1 << 22;
constexpr uint64_t maxLocalBytes = 512 << 10;
constexpr uint64_t maxStaticSharedBytes = 48 << 10;

} // namespace

ProgramBuilder::ProgramBuilder() {
  always = constant(Shape::Predicate, 1);
  currentGuard = always;
  carryFlag = addRegisters(Shape::Narrow);
}

void ProgramBuilder::limit(uint64_t amount, uint64_t maximum, const char *what) const {
  if (amount > maximum)
    throw SyntaxError{currentLine,
                      "the kernel has more than " + std::to_string(maximum) + " " + what};
}

Value ProgramBuilder::addValue(Shape shape, Origin origin) {
  values.push_back({shape, origin});
  return {static_cast<uint32_t>(values.size() - 1), shape};
}

Value ProgramBuilder::addRegisters(Shape shape, uint32_t count) {
  limit(values.size() + count, maxValues, "registers");
  Value first{static_cast<uint32_t>(values.size()), shape};
  values.resize(values.size() + count, {shape, Origin::Register});
  return first;
}

Value ProgramBuilder::temporary(Shape shape) { return addValue(shape, Origin::Temporary); }

Value ProgramBuilder::preset(const Preset &preset) {
  auto [entry, isNew] = presets.try_emplace(preset);
  if (isNew)
    entry->second = addValue(preset.shape, Origin::Preset);
  return entry->second;
}

Value ProgramBuilder::constant(Shape shape, uint64_t bits) {
  return preset({Preset::Constant, shape, bits});
}

void ProgramBuilder::startStatement(uint32_t line, std::optional<Value> guard, bool isNegated) {
  currentLine = line;
  currentGuard = guard.value_or(always);
  isGuardNegated = isNegated;
}

void ProgramBuilder::mention(Value value, bool isWritten) {
  ValueInfo &info = values[value.id];
  if (!info.block) {
    info.block = currentBlock;
    info.isShortLived =
        info.origin == Origin::Temporary || (isWritten && currentGuard.id == always.id);
  } else if (info.block != currentBlock) {
    info.isShortLived = false;
  }
  info.lastMention = mentions.size() - 1;
}

Instruction &ProgramBuilder::emit(Handler handler, std::span<const Value> results,
                                  std::span<const Value> sources) {
  limit(mentions.size() + 1, maxInstructions, "instructions");
  Mentions &mentioned = mentions.emplace_back();
  mentioned.guard = currentGuard.id;
  mentioned.members = always.id;
  for (std::span<const Value> operands : {results, sources})
    for (Value value : operands)
      mentioned.operands.at(mentioned.operandCount++) = value.id;
  mention(currentGuard, false);
  for (Value source : sources)
    mention(source, false);
  for (Value result : results)
    mention(result, true);
  return program.instructions.emplace_back(
      Instruction{.run = handler, .guardFlip = isGuardNegated ? allLanes : 0, .line = currentLine});
}

void ProgramBuilder::makeCollective(Value members) {
  program.instructions.back().flow = Flow::Collective;
  mentions.back().members = members.id;
  mention(members, false);
}

Label ProgramBuilder::addLabel() {
  labelPositions.push_back(0);
  return labelPositions.size() - 1;
}

void ProgramBuilder::place(Label label) {
  labelPositions[label] = program.instructions.size();
  ++currentBlock;
}

// A branch out of a block does not end it: what falls through has run all that came before.
void ProgramBuilder::branch(Label target) {
  Instruction &instruction = emit(nullptr, {}, {});
  instruction.flow = Flow::Branch;
  instruction.immediate = target;
}

uint32_t ProgramBuilder::addLocal(uint64_t size, uint32_t alignment) {
  uint64_t address = alignUp(program.localBytes, alignment);
  limit(address + size, maxLocalBytes, "bytes of local memory");
  program.localBytes = address + size;
  return address;
}

/// An address that is aligned as asked and no better, as it may be on a GPU.
uint32_t ProgramBuilder::nextSharedAddress(uint32_t alignment) const {
  limit(alignment, maxStaticSharedBytes, "bytes of alignment");
  uint32_t end = 0;
  if (!program.sharedVariables.empty())
    end = program.sharedVariables.back().start + program.sharedVariables.back().size;
  return alignUp(end + sharedGap, 2 * alignment) + alignment;
}

uint32_t ProgramBuilder::addShared(uint64_t size, uint32_t alignment) {
  uint64_t packedEnd = alignUp(packedSharedBytes, alignment) + size;
  limit(packedEnd, maxStaticSharedBytes, "bytes of static shared memory");
  packedSharedBytes = packedEnd;
  uint32_t address = nextSharedAddress(alignment);
  program.sharedVariables.push_back({address, static_cast<uint32_t>(size)});
  return address;
}

void ProgramBuilder::alignDynamicShared(uint32_t alignment) {
  dynamicSharedAlignment = std::max(dynamicSharedAlignment, alignment);
}

void ProgramBuilder::noteSharedAccess(uint32_t size) {
  program.sharedGrain = std::min(program.sharedGrain, size);
}

Location ProgramBuilder::locate(uint32_t id) {
  ValueInfo &info = values[id];
  if (info.location)
    return *info.location;
  std::vector<Location> &free = freeLocations[static_cast<size_t>(info.shape)];
  if (info.isShortLived && !free.empty()) {
    info.location = free.back();
    free.pop_back();
    return *info.location;
  }
  uint32_t &count = info.shape == Shape::Predicate ? program.predicateCount : program.rowCount;
  info.location = count;
  count += info.shape == Shape::Wide ? 2 : 1;
  limit(count, std::numeric_limits<Location>::max(), "live registers");
  return *info.location;
}

void ProgramBuilder::retire(uint32_t id, uint32_t instruction) {
  ValueInfo &info = values[id];
  if (!info.isShortLived || info.lastMention != instruction)
    return;
  freeLocations[static_cast<size_t>(info.shape)].push_back(*info.location);
  info.isShortLived = false;
}

Program ProgramBuilder::finish() {
  for (uint32_t index = 0; index < mentions.size(); ++index) {
    Instruction &instruction = program.instructions[index];
    const Mentions &mentioned = mentions[index];
    instruction.guard = locate(mentioned.guard);
    instruction.members = locate(mentioned.members);
    for (uint32_t i = 0; i < mentioned.operandCount; ++i)
      instruction.operands[i] = locate(mentioned.operands[i]);
    retire(mentioned.guard, index);
    retire(mentioned.members, index);
    for (uint32_t i = 0; i < mentioned.operandCount; ++i)
      retire(mentioned.operands[i], index);
    if (instruction.flow == Flow::Branch)
      instruction.immediate = labelPositions[instruction.immediate];
  }
  for (const auto &[preset, value] : presets)
    if (std::optional<Location> location = values[value.id].location)
      program.presets.push_back({preset, *location});
  program.dynamicSharedStart = nextSharedAddress(dynamicSharedAlignment);
  return std::move(program);
}

} // namespace ingot::ptx
