#include "compiler/simplify/CountedLoops.h"

#include "dialects/ingot/ControlFlow.h"

using namespace mlir;

namespace ingot {

/// How many ops may lie between a loop's condition and the comparison that bounds it.
constexpr int searchBudget = 32;

std::optional<Dim> findMargin(Value condition) {
  auto comparison = condition.getDefiningOp<arith::CmpIOp>();
  if (!comparison || !comparison.getLhs().getType().isIndex())
    return std::nullopt;
  Dim lhs(comparison.getLhs());
  Dim rhs(comparison.getRhs());
  // The difference of huge numbers may wrap.
  if (!llvm::isInt<48>(lhs.getConstantTerm()) || !llvm::isInt<48>(rhs.getConstantTerm()))
    return std::nullopt;
  switch (comparison.getPredicate()) {
  case arith::CmpIPredicate::slt:
    return rhs - lhs - 1;
  case arith::CmpIPredicate::sle:
    return rhs - lhs;
  case arith::CmpIPredicate::sgt:
    return lhs - rhs - 1;
  case arith::CmpIPredicate::sge:
    return lhs - rhs;
  default:
    return std::nullopt;
  }
}

/// The two values that a branch or a select chooses `value` from; or none.
static Values getChoices(Value value) {
  if (auto select = value.getDefiningOp<arith::SelectOp>())
    return {select.getTrueValue(), select.getFalseValue()};
  auto branch = value.getDefiningOp<scf::IfOp>();
  if (!branch)
    return {};
  unsigned number = cast<OpResult>(value).getResultNumber();
  return {branch.thenYield().getOperand(number), branch.elseYield().getOperand(number)};
}

/// The `n` for which `condition` implies `round + 1 < n`. A `break` only adds ways to be false.
static std::optional<Dim> findCount(WhileOp loop, Value condition, int &budget) {
  if (budget-- <= 0)
    return std::nullopt;
  if (std::optional<Dim> margin = findMargin(condition)) {
    Dim count = *margin + Dim(loop.getRound()) + 2;
    return isDefinedOutside(count, loop) ? std::optional(count) : std::nullopt;
  }
  if (auto both = condition.getDefiningOp<arith::AndIOp>()) {
    std::optional<Dim> count = findCount(loop, both.getRhs(), budget);
    return count ? count : findCount(loop, both.getLhs(), budget);
  }
  std::optional<Dim> common;
  for (Value choice : getChoices(condition)) {
    if (getKnownCondition(choice) == false)
      continue;
    std::optional<Dim> count = findCount(loop, choice, budget);
    if (!count || (common && *common != *count))
      return std::nullopt;
    common = count;
  }
  return common;
}

/// max(n, start) - start => n - start, for a `count` that is positive.
static Dim dropClamp(const Dim &count) {
  if (count.isConstant())
    return count;
  auto clamp = count.getTerms().front().factors.front().getDefiningOp<arith::MaxSIOp>();
  if (!clamp || count != Dim(clamp.getResult()) - Dim(clamp.getRhs()))
    return count;
  return Dim(clamp.getLhs()) - Dim(clamp.getRhs());
}

Shape findRoundsLeft(WhileOp loop) {
  int budget = searchBudget;
  std::optional<Dim> count = findCount(loop, loop.getNext().getCondition(), budget);
  if (!count)
    return {};
  Dim afterFirst = *count - 1;
  if (!afterFirst.isNonNegative() && findMargin(loop.getCondition()) != afterFirst)
    return {};
  Dim done = Dim(loop.getRound()) + 1;
  return {*count - done, dropClamp(*count) - done};
}

Value findTapedValue(WhileOp loop, size_t carried) {
  auto next = loop.getNext().getValues()[carried].getDefiningOp<ListAppendOp>();
  bool isTape = next && next.getList() == loop.getCarried()[carried] &&
                loop.getInitial()[carried].getDefiningOp<EmptyListOp>();
  return isTape ? next.getElement() : Value();
}

} // namespace ingot
