// `atom` and `red`. The lanes of a warp take their turns in order.
#include "test/cuda/ptx/Block.h"
#include "test/cuda/ptx/Half.h"
#include "test/cuda/ptx/Lanewise.h"
#include "test/cuda/ptx/Opcodes.h"

#include <algorithm>
#include <cmath>

namespace ingot::ptx {
namespace {

float flush(float a) { return std::fpclassify(a) == FP_SUBNORMAL ? std::copysign(0.0f, a) : a; }

constexpr auto add = []<class T>(T old, T a, T) -> T { return old + a; };
constexpr auto addSingle = [](float old, float a, float) { return flush(flush(old) + flush(a)); };
template <class Format>
constexpr auto addHalves = []<class T>(T old, T a, T) -> T {
  T sums = 0;
  for (unsigned shift = 0; shift < 8 * sizeof(T); shift += 16)
    sums |= T{Format::narrow(Format::widen(old >> shift) + Format::widen(a >> shift))} << shift;
  return sums;
};
constexpr auto minimum = []<class T>(T old, T a, T) -> T { return std::min(old, a); };
constexpr auto maximum = []<class T>(T old, T a, T) -> T { return std::max(old, a); };
constexpr auto bitAnd = []<class T>(T old, T a, T) -> T { return old & a; };
constexpr auto bitOr = []<class T>(T old, T a, T) -> T { return old | a; };
constexpr auto bitXor = []<class T>(T old, T a, T) -> T { return old ^ a; };
constexpr auto exchange = []<class T>(T, T a, T) -> T { return a; };
constexpr auto swapIfEqual = []<class T>(T old, T a, T b) -> T { return old == a ? b : old; };
constexpr auto increment = []<class T>(T old, T a, T) -> T { return old >= a ? 0 : old + 1; };
constexpr auto decrement = []<class T>(T old, T a, T) -> T {
  return old == 0 || old > a ? a : old - 1;
};

/// The operands are the old value, the address and two arguments.
template <const auto &Function, class T>
void update(Warp &warp, const Instruction &instruction, Mask lanes) {
  const auto &operands = instruction.operands;
  Access access(warp, instruction, operands[1], instruction.immediate, lanes, sizeof(T),
                AccessKind::Update);
  PerLane<std::byte *> places = warp.block.admitUpdate(access, instruction.space);
  Lanes<T> a(warp, operands[2]), b(warp, operands[3]);
  forEachLane(lanes, [&](unsigned lane) {
    T old;
    std::memcpy(&old, places[lane], sizeof(T));
    T updated = Function(old, a[lane], b[lane]);
    std::memcpy(places[lane], &updated, sizeof(T));
    warp.lanesAt<WordOf<T>>(operands[0])[lane] = toWord(old);
  });
}

template <const auto &Function>
Handler onBits(Type type) {
  if (!type.isInteger() || type.bytes == 1)
    return nullptr;
  if (type.bytes == 2)
    return update<Function, uint16_t>;
  return type.bytes == 4 ? update<Function, uint32_t> : update<Function, uint64_t>;
}

template <const auto &Function>
Handler onIntegers(Type type) {
  if (type.kind != Type::Signed || type.bytes < 4)
    return onBits<Function>(type);
  return type.bytes == 4 ? update<Function, int32_t> : update<Function, int64_t>;
}

template <class Format>
Handler onHalves(Type type) {
  return type.isPair ? update<addHalves<Format>, uint32_t> : update<addHalves<Format>, uint16_t>;
}

Handler addition(Type type) {
  if (type.isHalf())
    return type.kind == Type::Float ? onHalves<Float16>(type) : onHalves<BrainFloat16>(type);
  if (type.isFloat())
    return type == f32 ? update<addSingle, float> : update<add, double>;
  return onBits<add>(type);
}

Handler takeOperation(Statement &statement, Type type) {
  static constexpr std::pair<std::string_view, Handler (*)(Type)> operations[] = {
      {"add", addition},          {"min", onIntegers<minimum>}, {"max", onIntegers<maximum>},
      {"and", onBits<bitAnd>},    {"or", onBits<bitOr>},        {"xor", onBits<bitXor>},
      {"exch", onBits<exchange>}, {"cas", onBits<swapIfEqual>}, {"inc", onBits<increment>},
      {"dec", onBits<decrement>},
  };
  for (const auto &[name, pick] : operations)
    if (statement.take(name))
      return pick(type);
  return nullptr;
}

void release(Warp &warp, const Instruction &, Mask) { warp.block.ordering.fence(); }

void translateAtomic(Statement &statement) {
  Type type = statement.takeType();
  bool hasResult = statement.name() == "atom", compares = statement.has("cas");
  size_t first = hasResult ? 1 : 0;
  statement.expectOperands(first + (compares ? 3 : 2));
  if (statement.takeOneOf({"release", "acq_rel"}))
    statement.builder.emit(release, {}, {});
  statement.ignore({"relaxed", "acquire", "cta", "gpu", "sys", "noftz"});

  AddressOperand address = statement.address(first, statement.takeSpace());
  if (address.space != Space::Global)
    statement.builder.noteSharedAccess(type.bytes);
  Value a = statement.source(first + 1, type);
  Value b = compares ? statement.source(first + 2, type) : a;
  Value old = hasResult ? statement.result(0, type) : statement.builder.temporary(type.shape());
  Instruction &instruction =
      statement.emit(takeOperation(statement, type), old, {address.base, a, b});
  instruction.immediate = address.offset;
  instruction.space = address.space;
  instruction.coherence = Coherence::Strong;
}

} // namespace

std::span<const Opcode> atomicOpcodes() {
  static constexpr Opcode opcodes[] = {{"atom", translateAtomic}, {"red", translateAtomic}};
  return opcodes;
}

} // namespace ingot::ptx
