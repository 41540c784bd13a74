// `cvt` between any two types, and `mov`, which also packs and unpacks.
#include "test/cuda/ptx/FloatSteps.h"
#include "test/cuda/ptx/Lanewise.h"
#include "test/cuda/ptx/Opcodes.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace ingot::ptx {
namespace {

constexpr auto convert = []<class To, class From>(From a) -> To { return static_cast<To>(a); };

constexpr auto convertSaturating = Costly{[]<class To, class From>(From a) -> To {
  return std::clamp<__int128>(a, std::numeric_limits<To>::min(), std::numeric_limits<To>::max());
}};

/// The compiler's shortcuts for converting integers hold only when rounding to the nearest.
constexpr auto convertDirected = Costly{[]<class To, class From>(From a) -> To {
  volatile long double exact = a;
  return static_cast<To>(exact);
}};

/// Keeps in its last bit whether the conversion lost anything, for a second rounding.
constexpr auto convertSticky = Costly{[]<class To, class From>(From a) -> To {
  if constexpr (sizeof(From) == 8)
    if (std::abs(static_cast<To>(a)) >= 0x1p53 && (a & 0x7FF) != 0)
      return static_cast<To>((a & ~From{0x7FF}) | 0x800);
  return static_cast<To>(a);
}};

/// `a` is whole. A NaN gives the top bit if either type has 64 bits, and otherwise 0.
constexpr auto floatToInteger = Costly{[]<class To, class From>(From a) -> To {
  using Limits = std::numeric_limits<To>;
  if (std::isnan(a))
    return sizeof(To) == 8 || sizeof(From) == 8 ? static_cast<To>(1ull << (8 * sizeof(To) - 1)) : 0;
  if (a >= static_cast<From>(Limits::max()))
    return Limits::max();
  return a <= static_cast<From>(Limits::min()) ? Limits::min() : static_cast<To>(a);
}};

constexpr auto roundToEven = []<class T>(T a) { return std::nearbyint(a); };
constexpr auto roundTowardZero = []<class T>(T a) { return std::trunc(a); };
constexpr auto roundDown = []<class T>(T a) { return std::floor(a); };
constexpr auto roundUp = []<class T>(T a) { return std::ceil(a); };

/// Ties go away from zero. The low 13 bits of the result are zero.
constexpr auto roundToTensorFloat = [](float a) -> uint32_t {
  return std::isnan(a) ? 0x7FFFE000 : (toWord(a) + 0x1000) & 0xFFFFE000;
};

constexpr auto join = []<class Part, class Whole>(Part low, Part high) -> Whole {
  return low | Whole{high} << 8 * sizeof(Part);
};
constexpr auto shiftDown = []<class Whole>(Whole a, uint32_t bits) -> uint32_t {
  return a >> bits;
};

/// Calls `pick` with a value of the C++ type that matches an integer type.
template <class Pick>
Handler pickInteger(Type type, Pick pick) {
  bool isSigned = type.kind == Type::Signed;
  switch (type.bytes) {
  case 1:
    return isSigned ? pick(int8_t{}) : pick(uint8_t{});
  case 2:
    return isSigned ? pick(int16_t{}) : pick(uint16_t{});
  case 4:
    return isSigned ? pick(int32_t{}) : pick(uint32_t{});
  default:
    return isSigned ? pick(int64_t{}) : pick(uint64_t{});
  }
}

template <const auto &Function, class To>
Handler fromInteger(Type from) {
  return pickInteger(from, []<class From>(From) { return &lanewise<Function, To, From>; });
}

template <const auto &Function>
Handler betweenIntegers(Type to, Type from) {
  return pickInteger(to, [&]<class To>(To) { return fromInteger<Function, To>(from); });
}

template <const auto &Function>
Handler integerToFloat(Type to, Type from) {
  return to == f32 ? fromInteger<Function, float>(from) : fromInteger<Function, double>(from);
}

Handler floatToIntegerHandler(Type to, Type from) {
  return pickInteger(to, [&]<class To>(To) {
    return from == f32 ? lanewise<floatToInteger, To, float> : lanewise<floatToInteger, To, double>;
  });
}

/// Operand `index` in its working type, made whole if the statement asks for that.
Value floatSource(Statement &statement, size_t index, Type from, bool flushes) {
  Value value =
      unpackFloats(statement, statement.source(index, from), from, flushes && from == f32)[0];
  std::optional<size_t> rounding = statement.takeOneOf({"rni", "rzi", "rmi", "rpi"});
  if (!rounding)
    return value;
  Type type = workingType(from);
  Handler handlers[] = {forFloat<roundToEven>(type), forFloat<roundTowardZero>(type),
                        forFloat<roundDown>(type), forFloat<roundUp>(type)};
  return statement.compute(handlers[*rounding], value.shape, {value});
}

void convertToInteger(Statement &statement, Type to, Type from) {
  bool saturates = statement.take("sat");
  if (from.isInteger()) {
    Handler handler = saturates ? betweenIntegers<convertSaturating>(to, from)
                                : betweenIntegers<convert>(to, from);
    statement.emitPlain(handler, to, {from});
    return;
  }
  Value whole = floatSource(statement, 1, from, statement.take("ftz"));
  statement.emit(floatToIntegerHandler(to, workingType(from)), statement.result(0, to), {whole});
}

/// A temporary f32 that rounds to a 16-bit float as operand `index` does.
Value sourceOfHalf(Statement &statement, size_t index, Type from, bool flushes) {
  if (from.isInteger()) {
    Value source = statement.source(index, from);
    Handler handler = fromInteger<convertSticky, double>(from);
    return narrowToOdd(statement, statement.compute(handler, Shape::Wide, {source}));
  }
  Value value = floatSource(statement, index, from, flushes);
  if (from == f64)
    return narrowToOdd(statement, value);
  Value copy = statement.builder.temporary(Shape::Narrow);
  statement.copy(copy, value);
  return copy;
}

void convertToHalf(Statement &statement, Type to, Type from) {
  FloatModifiers modifiers = FloatModifiers::take(statement);
  bool flushes = std::exchange(modifiers.flushes, false);
  // The low half of a pair comes from the last operand.
  std::vector<Value> parts = {sourceOfHalf(statement, to.isPair ? 2 : 1, from, flushes)};
  if (to.isPair)
    parts.push_back(sourceOfHalf(statement, 1, from, flushes));
  packHalves(statement, statement.result(0, to), parts, to, modifiers);
}

void convertToFloat(Statement &statement, Type to, Type from) {
  FloatModifiers modifiers = FloatModifiers::take(statement);
  Value source;
  Handler handler = nullptr;
  if (from.isInteger()) {
    source = statement.source(1, from);
    handler = modifiers.rounding == Rounding::Nearest ? integerToFloat<convert>(to, from)
                                                      : integerToFloat<convertDirected>(to, from);
  } else {
    source = floatSource(statement, 1, from, modifiers.flushes);
    if (from == f64)
      handler = to == f64 ? lanewise<convert, double, double> : lanewise<convert, float, double>;
    else
      handler = to == f64 ? lanewise<convert, double, float> : lanewise<convert, float, float>;
  }
  Value result = statement.result(0, to);
  emitRounded(statement, modifiers.rounding, handler, result, std::span(&source, 1));
  modifiers.flushes &= to == f32;
  clampResult(statement, result, to, modifiers);
}

void translateConvert(Statement &statement) {
  Type to = statement.takeType();
  Type from = statement.takeType();
  statement.expectOperands(to.isPair ? 3 : 2);
  if (to == pred || (to.isPair && !to.isFloat()) || from.isPair ||
      !(from.isInteger() || from.isFloat()))
    statement.failUnsupported();
  if (to.kind == Type::TensorFloat) {
    statement.require("rna");
    statement.emitPlain(from == f32 ? lanewise<roundToTensorFloat> : nullptr, to, {from});
  } else if (to.isInteger()) {
    convertToInteger(statement, to, from);
  } else if (to.isHalf()) {
    convertToHalf(statement, to, from);
  } else {
    convertToFloat(statement, to, from);
  }
}

Type partType(Statement &statement, Type whole, size_t count) {
  if ((count != 2 && count != 4) || whole.bytes < count)
    statement.fail("cannot split its type into " + std::to_string(count) + " parts");
  return {Type::Bits, static_cast<uint8_t>(whole.bytes / count)};
}

Handler joinHandler(unsigned partBytes) {
  if (partBytes == 1)
    return lanewise<join, uint8_t, uint16_t>;
  return partBytes == 2 ? lanewise<join, uint16_t, uint32_t> : lanewise<join, uint32_t, uint64_t>;
}

void pack(Statement &statement, Type type, size_t count) {
  Type part = partType(statement, type, count);
  std::vector<Value> parts = statement.sources(1, part, count);
  if (count == 4)
    parts = {statement.compute(joinHandler(part.bytes), Shape::Narrow, {parts[0], parts[1]}),
             statement.compute(joinHandler(part.bytes), Shape::Narrow, {parts[2], parts[3]})};
  statement.emit(joinHandler(type.bytes / 2), statement.result(0, type), {parts[0], parts[1]});
}

void unpack(Statement &statement, Type type, size_t count) {
  Type part = partType(statement, type, count);
  Value whole = statement.source(1, type);
  Handler handler = type.bytes == 8 ? lanewise<shiftDown, uint64_t> : lanewise<shiftDown, uint32_t>;
  unsigned shift = 0;
  for (Value result : statement.results(0, part, count)) {
    statement.emit(handler, result, {whole, statement.builder.constant(Shape::Narrow, shift)});
    shift += 8 * part.bytes;
  }
}

void translateMove(Statement &statement) {
  Type type = statement.takeType();
  statement.expectOperands(2);
  const Operand &to = statement.operand(0), &from = statement.operand(1);
  if (to.kind == Operand::Vector)
    unpack(statement, type, to.elements.size());
  else if (from.kind == Operand::Vector)
    pack(statement, type, from.elements.size());
  else
    statement.copy(statement.result(to, type), statement.source(from, type));
}

} // namespace

std::span<const Opcode> conversionOpcodes() {
  static constexpr Opcode opcodes[] = {{"cvt", translateConvert}, {"mov", translateMove}};
  return opcodes;
}

} // namespace ingot::ptx
