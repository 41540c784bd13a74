// Float arithmetic. The `.approx` instructions are computed to the host's full accuracy, except
// where the PTX ISA says which bits they drop.
#include "test/cuda/ptx/FloatSteps.h"
#include "test/cuda/ptx/Lanewise.h"
#include "test/cuda/ptx/Opcodes.h"

#include <cmath>

namespace ingot::ptx {
namespace {

/// A GPU's f32 arithmetic gives one NaN, which is positive. Its f64 arithmetic is like the host's.
float canonical(float a) { return std::isnan(a) ? std::bit_cast<float>(0x7FFFFFFF) : a; }
double canonical(double a) { return a; }

constexpr auto add = []<class T>(T a, T b) { return canonical(a + b); };
constexpr auto subtract = []<class T>(T a, T b) { return canonical(a - b); };
constexpr auto multiply = []<class T>(T a, T b) { return canonical(a * b); };
constexpr auto divide = []<class T>(T a, T b) { return canonical(a / b); };
constexpr auto fusedMultiplyAdd = []<class T>(T a, T b, T c) {
  return canonical(std::fma(a, b, c));
};
constexpr auto negate = []<class T>(T a) { return -a; };
constexpr auto absolute = []<class T>(T a) { return std::abs(a); };
constexpr auto copySign = []<class T>(T sign, T a) { return std::copysign(a, sign); };
constexpr auto squareRoot = []<class T>(T a) { return canonical(std::sqrt(a)); };
constexpr auto reciprocal = []<class T>(T a) { return canonical(1 / a); };
constexpr auto reciprocalRoot = []<class T>(T a) {
  return canonical(static_cast<T>(1 / std::sqrt(double{a})));
};
constexpr auto exponential = Costly{[]<class T>(T a) { return canonical(std::exp2(a)); }};
constexpr auto logarithm = Costly{[]<class T>(T a) { return canonical(std::log2(a)); }};
constexpr auto sine = Costly{[]<class T>(T a) { return canonical(std::sin(a)); }};
constexpr auto cosine = Costly{[]<class T>(T a) { return canonical(std::cos(a)); }};
constexpr auto hyperbolicTangent = Costly{[]<class T>(T a) { return canonical(std::tanh(a)); }};

// -0 is less than +0, and a number wins over a NaN.
constexpr auto minimum = []<class T>(T a, T b) {
  T tie = fromWord<T>(toWord(a) | toWord(b));
  T least = a < b || std::isnan(b) ? a : b;
  return canonical(a == b ? tie : least);
};
constexpr auto maximum = []<class T>(T a, T b) {
  T tie = fromWord<T>(toWord(a) & toWord(b));
  T greatest = a > b || std::isnan(b) ? a : b;
  return canonical(a == b ? tie : greatest);
};
constexpr auto minimumOrNaN = []<class T>(T a, T b) {
  return std::isunordered(a, b) ? canonical(a + b) : minimum(a, b);
};
constexpr auto maximumOrNaN = []<class T>(T a, T b) {
  return std::isunordered(a, b) ? canonical(a + b) : maximum(a, b);
};

/// A product with the reciprocal, which is 0 for a divisor above 2^126.
constexpr auto divideRoughly = []<class T>(T a, T b) {
  return canonical(std::abs(b) > T{0x1p126} ? a * std::copysign(T{0}, b) : a / b);
};

double upperHalf(double a) { return fromWord<double>(toWord(a) >> 32 << 32); }
constexpr auto roughReciprocal = [](double a) { return upperHalf(1 / upperHalf(a)); };
constexpr auto roughReciprocalRoot = [](double a) {
  return upperHalf(1 / std::sqrt(upperHalf(a)));
};

/// For 16-bit floats. The product is exact, and the sum is rounded to odd.
constexpr auto fusedMultiplyAddToOdd = [](float a, float b, float c) -> uint64_t {
  double product = double{a} * b;
  double sum = product + c;
  double addend = sum - product;
  double error = (product - (sum - addend)) + (c - addend);
  if (error == 0 || std::isnan(error))
    return toWord(sum);
  return (toWord(sum) - ((error < 0) != (sum < 0))) | 1;
};

/// `handler` takes f32. Its result has `shape`: an f32, or an f64 that is rounded to odd.
void emitOnHalves(Statement &statement, Handler handler, Shape shape, size_t arity) {
  Type type = statement.takeType();
  FloatModifiers modifiers = FloatModifiers::take(statement);
  statement.expectOperands(1 + arity);
  std::vector<std::vector<Value>> sourcesOfPart(type.isPair ? 2 : 1);
  for (size_t index = 1; index <= arity; ++index) {
    std::vector<Value> parts =
        unpackFloats(statement, statement.source(index, type), type, modifiers.flushes);
    for (size_t part = 0; part < parts.size(); ++part)
      sourcesOfPart[part].push_back(parts[part]);
  }
  std::vector<Value> parts;
  parts.reserve(sourcesOfPart.size());
  for (const std::vector<Value> &sources : sourcesOfPart) {
    Value part = statement.builder.temporary(shape);
    statement.emit(handler, std::span(&part, 1), sources);
    parts.push_back(shape == Shape::Wide ? narrowToOdd(statement, part) : part);
  }
  packHalves(statement, statement.result(0, type), parts, type, modifiers);
}

/// `handler` is for the working type.
void emitArithmetic(Statement &statement, Handler handler, size_t arity) {
  if (statement.peekType().isHalf()) {
    emitOnHalves(statement, handler, Shape::Narrow, arity);
    return;
  }
  Type type = statement.takeType();
  FloatModifiers modifiers = FloatModifiers::take(statement);
  statement.expectOperands(1 + arity);
  std::vector<Value> sources;
  sources.reserve(arity);
  for (size_t index = 1; index <= arity; ++index)
    sources.push_back(
        unpackFloats(statement, statement.source(index, type), type, modifiers.flushes)[0]);
  Value result = statement.result(0, type);
  emitRounded(statement, modifiers.rounding, handler, result, sources);
  clampResult(statement, result, type, modifiers);
}

template <const auto &Function, size_t Arity>
void translate(Statement &statement) {
  emitArithmetic(statement, forFloat<Function>(workingType(statement.peekType())), Arity);
}

template <const auto &Function>
void translateApproximable(Statement &statement) {
  statement.take("approx");
  translate<Function, 1>(statement);
}

template <const auto &Function, const auto &Rough>
void translateReciprocal(Statement &statement) {
  if (statement.peekType() == f64 && statement.has("ftz") && statement.take("approx"))
    emitArithmetic(statement, lanewise<Rough>, 1);
  else
    translateApproximable<Function>(statement);
}

template <const auto &Function, const auto &OrNaN>
void translateExtremum(Statement &statement) {
  if (statement.take("NaN"))
    translate<OrNaN, 2>(statement);
  else
    translate<Function, 2>(statement);
}

void translateDivide(Statement &statement) {
  statement.take("full");
  if (statement.take("approx"))
    translate<divideRoughly, 2>(statement);
  else
    translate<divide, 2>(statement);
}

void translateMultiplyAdd(Statement &statement) {
  if (statement.peekType().isHalf())
    emitOnHalves(statement, lanewise<fusedMultiplyAddToOdd>, Shape::Wide, 3);
  else
    translate<fusedMultiplyAdd, 3>(statement);
}

} // namespace

std::span<const Opcode> floatOpcodes() {
  static constexpr Opcode opcodes[] = {
      {"abs", translate<absolute, 1>},
      {"add", translate<add, 2>},
      {"copysign", translate<copySign, 2>},
      {"cos", translateApproximable<cosine>},
      {"div", translateDivide},
      {"ex2", translateApproximable<exponential>},
      {"fma", translateMultiplyAdd},
      {"lg2", translateApproximable<logarithm>},
      {"mad", translateMultiplyAdd},
      {"max", translateExtremum<maximum, maximumOrNaN>},
      {"min", translateExtremum<minimum, minimumOrNaN>},
      {"mul", translate<multiply, 2>},
      {"neg", translate<negate, 1>},
      {"rcp", translateReciprocal<reciprocal, roughReciprocal>},
      {"rsqrt", translateReciprocal<reciprocalRoot, roughReciprocalRoot>},
      {"sin", translateApproximable<sine>},
      {"sqrt", translateApproximable<squareRoot>},
      {"sub", translate<subtract, 2>},
      {"tanh", translateApproximable<hyperbolicTangent>},
  };
  return opcodes;
}

} // namespace ingot::ptx
