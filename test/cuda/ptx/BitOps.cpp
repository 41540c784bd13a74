// Logic on bits and on predicates, shifts, and bit fields.
#include "test/cuda/ptx/Lanewise.h"
#include "test/cuda/ptx/Opcodes.h"

#include <algorithm>

namespace ingot::ptx {
namespace {

template <class T>
constexpr uint32_t bitCount = 8 * sizeof(T);

/// The `count` lowest bits, from none to all 64.
uint64_t lowBits(uint32_t count) { return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1; }

constexpr auto bitAnd = []<class T>(T a, T b) -> T { return a & b; };
constexpr auto bitOr = []<class T>(T a, T b) -> T { return a | b; };
constexpr auto bitXor = []<class T>(T a, T b) -> T { return a ^ b; };
constexpr auto logicalNot = []<class T>(T a) -> T { return a == 0; };

constexpr auto shiftLeft = []<class T>(T a, uint32_t count) -> T {
  return count < bitCount<T> ? a << count : 0;
};
constexpr auto shiftRight = []<class T>(T a, uint32_t count) -> T {
  if constexpr (std::is_signed_v<T>)
    return a >> std::min(count, bitCount<T> - 1);
  return count < bitCount<T> ? a >> count : 0;
};
constexpr auto clampCount = [](uint32_t count) -> uint32_t { return std::min(count, 32u); };
constexpr auto wrapCount = [](uint32_t count) -> uint32_t { return count % 32; };
// Lanes that are not active may hold any count.
constexpr auto funnelLeft = [](uint32_t low, uint32_t high, uint32_t count) -> uint32_t {
  return (uint64_t{high} << 32 | low) << count % 64 >> 32;
};
constexpr auto funnelRight = [](uint32_t low, uint32_t high, uint32_t count) -> uint32_t {
  return (uint64_t{high} << 32 | low) >> count % 64;
};

constexpr auto countOnes = []<class T>(T a) -> uint32_t { return std::popcount(a); };
constexpr auto countLeadingZeros = []<class T>(T a) -> uint32_t { return std::countl_zero(a); };
constexpr auto reverseBits = []<class T>(T a) -> T {
  return __builtin_bitreverse64(a) >> (64 - bitCount<T>);
};

/// The highest bit that differs from the sign, or all ones if there is none.
constexpr auto findHighest = Costly{[]<class T>(T a) -> uint32_t {
  return std::bit_width(static_cast<std::make_unsigned_t<T>>(a < 0 ? ~a : a)) - 1;
}};
constexpr auto findShift = Costly{[]<class T>(T a) -> uint32_t {
  uint32_t position = findHighest(a);
  return position == ~0u ? position : bitCount<T> - 1 - position;
}};

constexpr auto extractField = []<class T>(T a, uint8_t start, uint8_t length) -> T {
  uint64_t mask = lowBits(length);
  uint64_t field = static_cast<uint64_t>(shiftRight(a, start)) & mask;
  uint64_t signBit = mask ^ (mask >> 1);
  return std::is_signed_v<T> && (field & signBit) != 0 ? field | ~mask : field;
};
constexpr auto insertField = []<class T>(T field, T base, uint8_t start, uint8_t length) -> T {
  T mask = shiftLeft(static_cast<T>(lowBits(length)), start);
  return (base & ~mask) | (shiftLeft(field, start) & mask);
};

/// Each nibble of `selectors` picks one of eight bytes, or with its top bit that byte's sign.
constexpr auto permute = [](uint32_t low, uint32_t high, uint32_t selectors) -> uint32_t {
  uint32_t result = 0;
  for (unsigned i = 0; i < 4; ++i) {
    uint32_t selector = selectors >> 4 * i;
    uint32_t byte = ((selector & 4 ? high : low) >> 8 * (selector & 3)) & 0xFF;
    result |= (selector & 8 ? (byte >> 7) * 0xFF : byte) << 8 * i;
  }
  return result;
};

constexpr auto lookUpLogic = [](uint32_t a, uint32_t b, uint32_t c, uint32_t table) -> uint32_t {
  uint32_t result = 0;
  for (unsigned row = 0; row < 8; ++row)
    if ((table >> row) & 1)
      result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
  return result;
};

template <const auto &Function>
void onPredicates(Warp &warp, const Instruction &instruction, Mask lanes) {
  Mask a = warp.predicate(instruction.operands[1]), b = warp.predicate(instruction.operands[2]);
  warp.setPredicate(instruction.operands[0], Function(a, b), lanes);
}

template <const auto &Function>
Handler logic(Type type) {
  return type == pred ? onPredicates<Function> : forBits<Function>(type);
}

template <const auto &Function>
void translateLogic(Statement &statement) {
  Type type = statement.takeType();
  statement.emitPlain(logic<Function>(type), type, {type, type});
}

void translateNot(Statement &statement) {
  Type type = statement.takeType();
  statement.expectOperands(2);
  Value ones = statement.builder.constant(type.shape(), ~uint64_t{0});
  statement.emit(logic<bitXor>(type), statement.result(0, type), {statement.source(1, type), ones});
}

template <const auto &Function>
void translateUnary(Statement &statement) {
  Type type = statement.takeType();
  statement.emitPlain(forBits<Function>(type), type, {type});
}

template <const auto &Function>
void translateCount(Statement &statement) {
  Type type = statement.takeType();
  statement.emitPlain(forBits<Function>(type), b32, {type});
}

template <const auto &Function>
void translateShift(Statement &statement) {
  Type type = statement.takeType();
  statement.emitPlain(forInteger<Function>(type), type, {type, b32});
}

void translateFunnelShift(Statement &statement) {
  statement.require("b32");
  statement.expectOperands(4);
  bool isLeft = statement.requireOneOf({"l", "r"}) == 0;
  bool wraps = statement.requireOneOf({"wrap", "clamp"}) == 0;
  Value count = statement.compute(wraps ? lanewise<wrapCount> : lanewise<clampCount>, Shape::Narrow,
                                  {statement.source(3, b32)});
  statement.emit(isLeft ? lanewise<funnelLeft> : lanewise<funnelRight>, statement.result(0, b32),
                 {statement.source(1, b32), statement.source(2, b32), count});
}

void translateFind(Statement &statement) {
  Type type = statement.takeType();
  Handler handler =
      statement.take("shiftamt") ? forInteger<findShift>(type) : forInteger<findHighest>(type);
  statement.emitPlain(handler, b32, {type});
}

void translateExtract(Statement &statement) {
  Type type = statement.takeType();
  statement.emitPlain(forInteger<extractField>(type), type, {type, b32, b32});
}

void translateInsert(Statement &statement) {
  Type type = statement.takeType();
  statement.emitPlain(forBits<insertField>(type), type, {type, type, b32, b32});
}

/// Sign or zero extension from a given number of bits.
void translateExtend(Statement &statement) {
  Type type = statement.takeType();
  statement.expectOperands(3);
  bool wraps = statement.requireOneOf({"wrap", "clamp"}) == 0;
  Value length = statement.compute(wraps ? lanewise<wrapCount> : lanewise<clampCount>,
                                   Shape::Narrow, {statement.source(2, b32)});
  statement.emit(forInteger<extractField>(type), statement.result(0, type),
                 {statement.source(1, type), statement.builder.constant(Shape::Narrow, 0), length});
}

void translatePermute(Statement &statement) {
  statement.require("b32");
  statement.emitPlain(lanewise<permute>, b32, {b32, b32, b32});
}

void translateLookUp(Statement &statement) {
  statement.require("b32");
  statement.emitPlain(lanewise<lookUpLogic>, b32, {b32, b32, b32, b32});
}

} // namespace

std::span<const Opcode> bitOpcodes() {
  static constexpr Opcode opcodes[] = {
      {"and", translateLogic<bitAnd>},
      {"bfe", translateExtract},
      {"bfi", translateInsert},
      {"bfind", translateFind},
      {"brev", translateUnary<reverseBits>},
      {"clz", translateCount<countLeadingZeros>},
      {"cnot", translateUnary<logicalNot>},
      {"lop3", translateLookUp},
      {"not", translateNot},
      {"or", translateLogic<bitOr>},
      {"popc", translateCount<countOnes>},
      {"prmt", translatePermute},
      {"shf", translateFunnelShift},
      {"shl", translateShift<shiftLeft>},
      {"shr", translateShift<shiftRight>},
      {"szext", translateExtend},
      {"xor", translateLogic<bitXor>},
  };
  return opcodes;
}

} // namespace ingot::ptx
