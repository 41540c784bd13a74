// Collects a kernel's instructions over an unlimited number of values, then gives each a location.
#pragma once

#include "test/cuda/ptx/Program.h"

#include <map>
#include <span>

namespace ingot::ptx {

struct Value {
  uint32_t id = 0;
  Shape shape = Shape::Predicate;
};

using Label = uint32_t;

class ProgramBuilder {
public:
  ProgramBuilder();

  /// The first of `count` registers, whose ids are consecutive.
  Value addRegisters(Shape shape, uint32_t count = 1);
  /// A value that lives only within the translation of one PTX instruction.
  Value temporary(Shape shape);
  Value preset(const Preset &preset);
  Value constant(Shape shape, uint64_t bits);
  bool isPreset(Value value) const { return values[value.id].origin == Origin::Preset; }
  /// The carry flag of `add.cc` and its relatives.
  Value carry() const { return carryFlag; }

  /// Sets the line and the guard of the instructions that follow.
  void startStatement(uint32_t line, std::optional<Value> guard = {}, bool isNegated = false);
  /// The reference is valid until the next instruction is added.
  Instruction &emit(Handler handler, std::span<const Value> results,
                    std::span<const Value> sources);
  /// Makes the last instruction wait for the lanes in `members`.
  void makeCollective(Value members);

  Label addLabel();
  void place(Label label);
  void branch(Label target);

  void setParameterBytes(uint32_t size) { kernelParameterBytes = size; }
  uint32_t parameterBytes() const { return kernelParameterBytes; }

  /// These return the address of the new variable.
  uint32_t addLocal(uint64_t size, uint32_t alignment);
  uint32_t addShared(uint64_t size, uint32_t alignment);
  void alignDynamicShared(uint32_t alignment);
  void noteSharedAccess(uint32_t size);
  /// What the shared variables take on a GPU, where there are no gaps.
  uint32_t staticSharedBytes() const { return packedSharedBytes; }

  Program finish();

private:
  enum class Origin : uint8_t { Register, Temporary, Preset };

  struct ValueInfo {
    Shape shape;
    Origin origin;
    /// The basic block of its first mention, and the instruction of its last.
    std::optional<uint32_t> block;
    uint32_t lastMention = 0;
    /// It is written before it is read, within one basic block, so its location can be reused.
    bool isShortLived = false;
    std::optional<Location> location;
  };

  /// The values of an instruction, until they have locations.
  struct Mentions {
    std::array<uint32_t, 14> operands;
    uint32_t operandCount;
    uint32_t guard, members;
  };

  Value addValue(Shape shape, Origin origin);
  void mention(Value value, bool isWritten);
  Location locate(uint32_t id);
  void retire(uint32_t id, uint32_t instruction);
  uint32_t nextSharedAddress(uint32_t alignment) const;
  void limit(uint64_t amount, uint64_t maximum, const char *what) const;

  Program program;
  std::vector<ValueInfo> values;
  std::vector<Mentions> mentions;
  std::map<Preset, Value> presets;
  std::vector<uint32_t> labelPositions;
  std::array<std::vector<Location>, 3> freeLocations;
  Value always, carryFlag, currentGuard;
  bool isGuardNegated = false;
  uint32_t currentLine = 0;
  uint32_t currentBlock = 0;
  uint32_t kernelParameterBytes = 0;
  uint32_t packedSharedBytes = 0;
  uint32_t dynamicSharedAlignment = 16;
};

} // namespace ingot::ptx
