// Comparisons, tests of a float's class, and selection.
#include "test/cuda/ptx/FloatSteps.h"
#include "test/cuda/ptx/Lanewise.h"
#include "test/cuda/ptx/Opcodes.h"

#include <cmath>

namespace ingot::ptx {
namespace {

constexpr auto equal = []<class T>(T a, T b) { return a == b; };
constexpr auto unequal = []<class T>(T a, T b) { return a != b; };
constexpr auto less = []<class T>(T a, T b) { return a < b; };
constexpr auto notGreater = []<class T>(T a, T b) { return !(a > b); };
constexpr auto lessOrEqual = []<class T>(T a, T b) { return a <= b; };
constexpr auto lessOrUnordered = []<class T>(T a, T b) { return !(a >= b); };
constexpr auto lessOrGreater = []<class T>(T a, T b) { return a < b || a > b; };
constexpr auto equalOrUnordered = []<class T>(T a, T b) { return !(a < b || a > b); };
constexpr auto ordered = []<class T>(T a, T b) { return !std::isunordered(a, b); };
constexpr auto unordered = []<class T>(T a, T b) { return std::isunordered(a, b); };

constexpr auto isFinite = []<class T>(T a) { return std::isfinite(a); };
constexpr auto isInfinite = []<class T>(T a) { return std::isinf(a); };
constexpr auto isNumber = []<class T>(T a) { return !std::isnan(a); };
constexpr auto isNotANumber = []<class T>(T a) { return std::isnan(a); };
/// PTX counts the zeros as normal.
constexpr auto isNormal = []<class T>(T a) { return std::isnormal(a) || a == 0; };
constexpr auto isSubnormal = []<class T>(T a) { return std::fpclassify(a) == FP_SUBNORMAL; };

constexpr auto select = []<class T>(T a, T b, bool first) { return first ? a : b; };
constexpr auto negate = [](bool a) { return !a; };
constexpr auto both = [](bool a, bool b) { return a && b; };
constexpr auto either = [](bool a, bool b) { return a || b; };
constexpr auto justOne = [](bool a, bool b) { return a != b; };
constexpr auto selectHalves = [](uint32_t truth, bool low, bool high) -> uint32_t {
  return (low ? truth : 0) | (high ? truth << 16 : 0);
};

struct Comparison {
  /// Its name, and that of the same comparison with the operands swapped.
  std::string_view name, swapped;
  Handler (*pick)(Type);
};

constexpr Comparison integerComparisons[] = {
    {"eq", "eq", forBits<equal>},   {"ne", "ne", forBits<unequal>},
    {"lt", "gt", forInteger<less>}, {"le", "ge", forInteger<lessOrEqual>},
    {"lo", "hi", forBits<less>},    {"ls", "hs", forBits<lessOrEqual>},
};

constexpr Comparison floatComparisons[] = {
    {"eq", "eq", forFloat<equal>},
    {"ne", "ne", forFloat<lessOrGreater>},
    {"lt", "gt", forFloat<less>},
    {"le", "ge", forFloat<lessOrEqual>},
    {"equ", "equ", forFloat<equalOrUnordered>},
    {"neu", "neu", forFloat<unequal>},
    {"ltu", "gtu", forFloat<lessOrUnordered>},
    {"leu", "geu", forFloat<notGreater>},
    {"num", "num", forFloat<ordered>},
    {"nan", "nan", forFloat<unordered>},
};

/// Compares operands 1 and 2 into `outcomes`: one predicate, or two for the halves of pairs.
void compare(Statement &statement, Type type, std::span<const Value> outcomes) {
  std::vector<Value> a = {statement.source(1, type)}, b = {statement.source(2, type)};
  std::span<const Comparison> comparisons = integerComparisons;
  if (type.isFloat()) {
    bool flushes = statement.take("ftz");
    a = unpackFloats(statement, a[0], type, flushes);
    b = unpackFloats(statement, b[0], type, flushes);
    comparisons = floatComparisons;
    type = workingType(type);
  }
  for (const Comparison &comparison : comparisons) {
    std::optional<size_t> order = statement.takeOneOf({comparison.name, comparison.swapped});
    if (!order)
      continue;
    if (*order == 1)
      std::swap(a, b);
    for (size_t part = 0; part < a.size(); ++part)
      statement.emit(comparison.pick(type), outcomes[part], {a[part], b[part]});
    return;
  }
  statement.failUnsupported();
}

/// Two predicates: for the two halves of pairs, and otherwise the outcome and its negation. Each
/// is combined with operand 3, if there is one.
std::array<Value, 2> compareAndCombine(Statement &statement, Type type) {
  std::array outcomes = {statement.builder.temporary(Shape::Predicate),
                         statement.builder.temporary(Shape::Predicate)};
  compare(statement, type, outcomes);
  if (!type.isPair)
    statement.emit(lanewise<negate>, outcomes[1], {outcomes[0]});
  std::optional<size_t> logic = statement.takeOneOf({"and", "or", "xor"});
  statement.expectOperands(logic ? 4 : 3);
  if (logic) {
    Handler handlers[] = {lanewise<both>, lanewise<either>, lanewise<justOne>};
    for (Value outcome : outcomes)
      statement.emit(handlers[*logic], outcome, {outcome, statement.source(3, pred)});
  }
  return outcomes;
}

void translateSetPredicate(Statement &statement) {
  Type type = statement.takeType();
  std::span<const Operand> results = statement.alternatives(0);
  if (results.size() == 1 && statement.operandCount() == 3 && !type.isPair) {
    Value result = statement.result(0, pred);
    compare(statement, type, std::span(&result, 1));
    return;
  }
  std::array<Value, 2> outcomes = compareAndCombine(statement, type);
  for (size_t i = 0; i < results.size(); ++i)
    statement.copy(statement.result(results[i], pred), outcomes[i]);
}

/// What `set` writes for true, or into each half if it compares pairs.
uint32_t truthValue(Type result, bool isHalf) {
  if (result.isInteger())
    return isHalf ? 0xFFFF : 0xFFFFFFFF;
  if (result == f32)
    return toWord(1.0f);
  return result.kind == Type::Float ? 0x3C00 : 0x3F80;
}

void translateSet(Statement &statement) {
  Type resultType = statement.takeType();
  Type type = statement.takeType();
  if (resultType.shape() != Shape::Narrow)
    statement.failUnsupported();
  auto [first, second] = compareAndCombine(statement, type);
  Value truth = statement.builder.constant(Shape::Narrow, truthValue(resultType, type.isPair));
  Value result = statement.result(0, resultType);
  if (type.isPair)
    statement.emit(lanewise<selectHalves>, result, {truth, first, second});
  else
    statement.emit(lanewise<select, uint32_t>, result,
                   {truth, statement.builder.constant(Shape::Narrow, 0), first});
}

void translateSelect(Statement &statement) {
  Type type = statement.takeType();
  if (type == pred)
    statement.failUnsupported();
  statement.emitPlain(type.bytes == 8 ? lanewise<select, uint64_t> : lanewise<select, uint32_t>,
                      type, {type, type, pred});
}

void translateTest(Statement &statement) {
  Type type = statement.takeType();
  Handler handlers[] = {forFloat<isFinite>(type), forFloat<isInfinite>(type),
                        forFloat<isNumber>(type), forFloat<isNotANumber>(type),
                        forFloat<isNormal>(type), forFloat<isSubnormal>(type)};
  size_t test =
      statement.requireOneOf({"finite", "infinite", "number", "notanumber", "normal", "subnormal"});
  statement.emitPlain(handlers[test], pred, {type});
}

} // namespace

std::span<const Opcode> comparisonOpcodes() {
  static constexpr Opcode opcodes[] = {
      {"selp", translateSelect},
      {"set", translateSet},
      {"setp", translateSetPredicate},
      {"testp", translateTest},
  };
  return opcodes;
}

} // namespace ingot::ptx
