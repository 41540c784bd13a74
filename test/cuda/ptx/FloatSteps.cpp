// Flushing, saturation, directed rounding and the 16-bit formats.
#include "test/cuda/ptx/FloatSteps.h"

#include "test/cuda/ptx/Half.h"
#include "test/cuda/ptx/Lanewise.h"

#include <cfenv>
#include <cmath>
#include <limits>

namespace ingot::ptx {
namespace {

constexpr auto flush = []<class T>(T a) -> T {
  return std::abs(a) < std::numeric_limits<T>::min() ? std::copysign(T{0}, a) : a;
};
constexpr auto flushFloat16 = [](uint16_t a) -> uint16_t {
  return (a & Float16::exponentBits) == 0 ? a & 0x8000 : a;
};
constexpr auto saturate = []<class T>(T a) -> T { return a > 0 ? std::min(a, T{1}) : 0; };
constexpr auto relu = []<class T>(T a) -> T { return a <= 0 ? 0 : a; };

constexpr auto highHalf = [](uint32_t pair) -> uint16_t { return pair >> 16; };
constexpr auto makePair = [](uint16_t low, uint16_t high) -> uint32_t {
  return low | uint32_t{high} << 16;
};
constexpr auto widen = []<class Format>(uint16_t a) -> float { return Format::widen(a); };
constexpr auto narrow = []<class Format>(float a) -> uint16_t { return Format::narrow(a); };

/// The nearest value, or its neighbour if that lies on the wrong side.
constexpr auto narrowDirected = Costly{[]<class Format>(float a, Rounding rounding) -> uint16_t {
  uint16_t nearest = Format::narrow(a);
  float magnitude = std::abs(Format::widen(nearest));
  bool isAway = rounding == (std::signbit(a) ? Rounding::Down : Rounding::Up);
  if (isAway)
    return nearest + (magnitude < std::abs(a));
  return nearest - (magnitude > std::abs(a));
}};

constexpr auto roundToOdd = [](double a) -> uint32_t {
  auto nearest = static_cast<float>(a);
  auto bits = std::bit_cast<uint32_t>(nearest);
  if (std::abs(nearest) > std::abs(a))
    return (bits - 1) | 1;
  return std::abs(nearest) < std::abs(a) ? bits | 1 : bits;
};

void setRounding(Warp &, const Instruction &instruction, Mask) {
  static constexpr int modes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
  std::fesetround(modes[instruction.immediate]);
}

template <const auto &Function>
Handler forHalf(Type type) {
  return type.kind == Type::Float ? lanewise<Function, Float16> : lanewise<Function, BrainFloat16>;
}

Value widenHalf(Statement &statement, Value half, Type type, bool flushes) {
  if (flushes && type.kind == Type::Float)
    half = statement.compute(lanewise<flushFloat16>, Shape::Narrow, {half});
  Value wide = statement.compute(forHalf<widen>(type), Shape::Narrow, {half});
  if (flushes && type.kind == Type::BrainFloat)
    statement.emit(lanewise<flush, float>, wide, {wide});
  return wide;
}

void narrowHalf(Statement &statement, Value result, Value part, Type type,
                FloatModifiers modifiers) {
  clampResult(statement, part, f32, modifiers);
  if (modifiers.rounding == Rounding::Nearest) {
    statement.emit(forHalf<narrow>(type), result, {part});
  } else {
    Value mode = statement.builder.constant(Shape::Narrow, static_cast<int>(modifiers.rounding));
    statement.emit(forHalf<narrowDirected>(type), result, {part, mode});
  }
  if (modifiers.flushes && type.kind == Type::Float)
    statement.emit(lanewise<flushFloat16>, result, {result});
}

} // namespace

FloatModifiers FloatModifiers::take(Statement &statement) {
  return {static_cast<Rounding>(statement.takeOneOf({"rn", "rz", "rm", "rp"}).value_or(0)),
          statement.take("ftz"), statement.take("sat"), statement.take("relu")};
}

std::vector<Value> unpackFloats(Statement &statement, Value source, Type type, bool flushes) {
  if (!type.isHalf())
    return {flushes ? statement.compute(forFloat<flush>(type), source.shape, {source}) : source};
  Value low = widenHalf(statement, source, type, flushes);
  if (!type.isPair)
    return {low};
  Value high = statement.compute(lanewise<highHalf>, Shape::Narrow, {source});
  return {low, widenHalf(statement, high, type, flushes)};
}

void emitRounded(Statement &statement, Rounding rounding, Handler handler, Value result,
                 std::span<const Value> sources) {
  if (rounding != Rounding::Nearest)
    statement.builder.emit(setRounding, {}, {}).immediate = static_cast<int>(rounding);
  statement.emit(handler, std::span(&result, 1), sources);
  if (rounding != Rounding::Nearest)
    statement.builder.emit(setRounding, {}, {}).immediate = static_cast<int>(Rounding::Nearest);
}

void clampResult(Statement &statement, Value result, Type type, FloatModifiers modifiers) {
  if (modifiers.flushes)
    statement.emit(forFloat<flush>(type), result, {result});
  if (modifiers.saturates)
    statement.emit(forFloat<saturate>(type), result, {result});
  if (modifiers.isRelu)
    statement.emit(forFloat<relu>(type), result, {result});
}

void packHalves(Statement &statement, Value result, std::span<const Value> parts, Type type,
                FloatModifiers modifiers) {
  if (!type.isPair) {
    narrowHalf(statement, result, parts[0], type, modifiers);
    return;
  }
  for (Value part : parts)
    narrowHalf(statement, part, part, type, modifiers);
  statement.emit(lanewise<makePair>, result, {parts[0], parts[1]});
}

Value narrowToOdd(Statement &statement, Value wide) {
  return statement.compute(lanewise<roundToOdd>, Shape::Narrow, {wide});
}

} // namespace ingot::ptx
