// Integer arithmetic, which wraps around.
#include "test/cuda/ptx/Lanewise.h"
#include "test/cuda/ptx/Opcodes.h"

#include <algorithm>
#include <limits>

namespace ingot::ptx {
namespace {

template <class Signed, class Like>
using SignedLike = std::conditional_t<std::is_signed_v<Like>, Signed, std::make_unsigned_t<Signed>>;

/// Holds any product of two T.
template <class T>
using Doubled =
    std::conditional_t<sizeof(T) == 8,
                       std::conditional_t<std::is_signed_v<T>, __int128, unsigned __int128>,
                       SignedLike<std::conditional_t<sizeof(T) == 4, int64_t, int32_t>, T>>;

constexpr auto add = []<class T>(T a, T b) -> T { return a + b; };
constexpr auto subtract = []<class T>(T a, T b) -> T { return a - b; };
constexpr auto negate = []<class T>(T a) -> T { return -a; };
constexpr auto absolute = []<class T>(T a) -> T { return a < 0 ? -a : a; };
constexpr auto minimum = []<class T>(T a, T b) -> T { return std::min(a, b); };
constexpr auto maximum = []<class T>(T a, T b) -> T { return std::max(a, b); };
constexpr auto addDistance = []<class T>(T a, T b, T c) -> T {
  return c + (a < b ? b - a : a - b);
};
constexpr auto multiplyLow = []<class T>(T a, T b) -> T { return a * b; };
constexpr auto multiplyAdd = []<class T>(T a, T b, T c) -> T { return a * b + c; };
constexpr auto multiplyHigh = []<class T>(T a, T b) -> T {
  return Doubled<T>{a} * b >> 8 * sizeof(T);
};
constexpr auto multiplyWide = []<class T>(T a, T b) -> Doubled<T> { return Doubled<T>{a} * b; };

// Dividing by zero does not trap on a GPU. It gives all ones.
constexpr auto divide = Costly{[]<class T>(T a, T b) -> T {
  if (b == 0)
    return -1;
  return std::is_signed_v<T> && b == T(-1) ? -a : a / b;
}};
constexpr auto remainder = Costly{[]<class T>(T a, T b) -> T {
  if (b == 0)
    return -1;
  return std::is_signed_v<T> && b == T(-1) ? 0 : a % b;
}};

int32_t saturate(int64_t a) {
  using Limits = std::numeric_limits<int32_t>;
  return std::clamp<int64_t>(a, Limits::min(), Limits::max());
}
constexpr auto addSaturating = [](int32_t a, int32_t b) { return saturate(int64_t{a} + b); };
constexpr auto subtractSaturating = [](int32_t a, int32_t b) { return saturate(int64_t{a} - b); };

constexpr auto addCarried = []<class T>(T a, T b, uint32_t carry) -> T { return a + b + carry; };
constexpr auto carryOfSum = []<class T>(T a, T b, uint32_t carry) -> uint32_t {
  T sum = a + b + carry;
  return carry ? sum <= a : sum < a;
};
constexpr auto subtractBorrowed = []<class T>(T a, T b, uint32_t borrow) -> T {
  return a - b - borrow;
};
constexpr auto borrowOfDifference = []<class T>(T a, T b, uint32_t borrow) -> uint32_t {
  return borrow ? a <= b : a < b;
};

template <const auto &Function>
constexpr auto onPairs = []<class Half>(uint32_t a, uint32_t b) -> uint32_t {
  uint16_t low = Function(static_cast<Half>(a), static_cast<Half>(b));
  uint16_t high = Function(static_cast<Half>(a >> 16), static_cast<Half>(b >> 16));
  return low | uint32_t{high} << 16;
};

template <const auto &Function>
Handler forIntegerOrPair(Type type) {
  if (type == s16x2)
    return lanewise<onPairs<Function>, int16_t>;
  return type == u16x2 ? lanewise<onPairs<Function>, uint16_t> : forInteger<Function>(type);
}

/// The `c` of `addc`, `subc` and `madc` reads the carry flag, and `.cc` writes it.
bool usesCarry(const Statement &statement) {
  return statement.name().ends_with('c') || statement.has("cc");
}

void emitCarried(Statement &statement, Type type, Value a, Value b, bool subtracts) {
  ProgramBuilder &builder = statement.builder;
  Value carry =
      statement.name().ends_with('c') ? builder.carry() : builder.constant(Shape::Narrow, 0);
  Handler carrier = subtracts ? forBits<borrowOfDifference>(type) : forBits<carryOfSum>(type);
  Value carryOut = statement.compute(carrier, Shape::Narrow, {a, b, carry});
  statement.emit(subtracts ? forBits<subtractBorrowed>(type) : forBits<addCarried>(type),
                 statement.result(0, type), {a, b, carry});
  if (statement.take("cc"))
    statement.copy(builder.carry(), carryOut);
}

void translateSum(Statement &statement) {
  Type type = statement.takeType();
  bool subtracts = statement.name().starts_with("sub");
  statement.expectOperands(3);
  if (usesCarry(statement))
    emitCarried(statement, type, statement.source(1, type), statement.source(2, type), subtracts);
  else if (type == Type{Type::Signed, 4} && statement.take("sat"))
    statement.emitPlain(subtracts ? lanewise<subtractSaturating> : lanewise<addSaturating>, type,
                        {type, type});
  else
    statement.emitPlain(subtracts ? forBits<subtract>(type) : forIntegerOrPair<add>(type), type,
                        {type, type});
}

struct Product {
  Handler handler;
  Type type;
};

Handler wideProduct(Type type) {
  bool isSigned = type.kind == Type::Signed;
  if (type.bytes == 2)
    return isSigned ? lanewise<multiplyWide, int16_t> : lanewise<multiplyWide, uint16_t>;
  if (type.bytes == 4)
    return isSigned ? lanewise<multiplyWide, int32_t> : lanewise<multiplyWide, uint32_t>;
  return nullptr;
}

Product takeProduct(Statement &statement, Type type) {
  if (statement.take("lo"))
    return {forBits<multiplyLow>(type), type};
  if (statement.take("hi"))
    return {forInteger<multiplyHigh>(type), type};
  statement.require("wide");
  return {wideProduct(type), {type.kind, static_cast<uint8_t>(2 * type.bytes)}};
}

void translateMultiply(Statement &statement) {
  Type type = statement.takeType();
  Product product = takeProduct(statement, type);
  statement.emitPlain(product.handler, product.type, {type, type});
}

void translateMultiplyAdd(Statement &statement) {
  Type type = statement.takeType();
  if (!usesCarry(statement) && statement.take("lo")) {
    statement.emitPlain(forBits<multiplyAdd>(type), type, {type, type, type});
    return;
  }
  statement.expectOperands(4);
  auto [handler, sumType] = takeProduct(statement, type);
  Value product = statement.compute(handler, sumType.shape(),
                                    {statement.source(1, type), statement.source(2, type)});
  Value addend = statement.source(3, sumType);
  if (usesCarry(statement))
    emitCarried(statement, sumType, product, addend, false);
  else
    statement.emit(forBits<add>(sumType), statement.result(0, sumType), {product, addend});
}

template <const auto &Function>
void translateUnary(Statement &statement) {
  Type type = statement.takeType();
  statement.emitPlain(forSigned<Function>(type), type, {type});
}

template <const auto &Function>
void translateBinary(Statement &statement) {
  Type type = statement.takeType();
  statement.emitPlain(forInteger<Function>(type), type, {type, type});
}

template <const auto &Function>
void translateExtremum(Statement &statement) {
  Type type = statement.takeType();
  statement.emitPlain(forIntegerOrPair<Function>(type), type, {type, type});
  if (!statement.take("relu"))
    return;
  Value result = statement.result(0, type);
  statement.emit(forIntegerOrPair<maximum>(type), result,
                 {result, statement.builder.constant(type.shape(), 0)});
}

void translateDistance(Statement &statement) {
  Type type = statement.takeType();
  statement.emitPlain(forInteger<addDistance>(type), type, {type, type, type});
}

} // namespace

std::span<const Opcode> integerOpcodes() {
  static constexpr Opcode opcodes[] = {
      {"abs", translateUnary<absolute>},
      {"add", translateSum},
      {"addc", translateSum},
      {"div", translateBinary<divide>},
      {"mad", translateMultiplyAdd},
      {"madc", translateMultiplyAdd},
      {"max", translateExtremum<maximum>},
      {"min", translateExtremum<minimum>},
      {"mul", translateMultiply},
      {"neg", translateUnary<negate>},
      {"rem", translateBinary<remainder>},
      {"sad", translateDistance},
      {"sub", translateSum},
      {"subc", translateSum},
  };
  return opcodes;
}

} // namespace ingot::ptx
