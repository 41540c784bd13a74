#include "dialects/ingot/Dim.h"

#include "dialects/ingot/IngotOps.h"

#include <algorithm>

using namespace mlir;

namespace ingot {

/// How many ops one `Dim` looks through. Chains of index arithmetic can be as long as the graph.
constexpr int decompositionBudget = 24;
/// A longer sum stays opaque, since multiplying out one for each axis takes exponential time.
constexpr size_t maxTerms = 2;

static int64_t wrappingAdd(uint64_t lhs, uint64_t rhs) { return static_cast<int64_t>(lhs + rhs); }
static int64_t wrappingMul(uint64_t lhs, uint64_t rhs) { return static_cast<int64_t>(lhs * rhs); }

Dim::Dim(Value index) {
  int budget = decompositionBudget;
  *this = decompose(index, budget);
  if (terms.size() > maxTerms) {
    constantTerm = 0;
    terms.assign(1, {1, {index}});
  }
}

Dim Dim::decompose(Value index, int &budget) {
  if (std::optional<int64_t> constant = getConstantIntValue(index))
    return *constant;
  Operation *op = index.getDefiningOp();
  if (!isa_and_present<arith::AddIOp, arith::SubIOp, arith::MulIOp>(op) || budget-- <= 0) {
    Dim opaque;
    opaque.terms.push_back({1, {index}});
    return opaque;
  }
  Dim lhs = decompose(op->getOperand(0), budget);
  Dim rhs = decompose(op->getOperand(1), budget);
  if (isa<arith::MulIOp>(op))
    return lhs * rhs;
  return isa<arith::AddIOp>(op) ? lhs + rhs : lhs - rhs;
}

std::optional<int64_t> Dim::getConstant() const {
  return isConstant() ? std::optional(constantTerm) : std::nullopt;
}

static bool isNonNegativeFactor(Value factor) {
  if (auto max = factor.getDefiningOp<arith::MaxSIOp>())
    return getConstantIntValue(max.getRhs()).value_or(-1) >= 0;
  if (auto argument = dyn_cast<BlockArgument>(factor))
    return argument.getArgNumber() == 0 &&
           isa_and_present<WhileOp>(argument.getOwner()->getParentOp());
  if (auto loop = factor.getDefiningOp<WhileOp>())
    return factor == loop.getRounds();
  return isa<DimOp, ListLengthOp, ListDimOp, arith::DivUIOp, arith::RemUIOp>(
      factor.getDefiningOp());
}

bool Dim::isNonNegative() const {
  return constantTerm >= 0 && llvm::all_of(terms, [](const Term &term) {
           return term.coefficient > 0 && llvm::all_of(term.factors, isNonNegativeFactor);
         });
}

void Dim::addTerm(Term term) {
  if (term.factors.empty()) {
    constantTerm = wrappingAdd(constantTerm, term.coefficient);
    return;
  }
  Term *alike = llvm::find_if(terms, [&](const Term &other) {
    return std::ranges::is_permutation(other.factors, term.factors);
  });
  if (alike == terms.end()) {
    if (term.coefficient != 0)
      terms.push_back(std::move(term));
    return;
  }
  alike->coefficient = wrappingAdd(alike->coefficient, term.coefficient);
  if (alike->coefficient == 0)
    terms.erase(alike);
}

Dim operator+(Dim lhs, const Dim &rhs) {
  lhs.addTerm({rhs.constantTerm, {}});
  for (const Dim::Term &term : rhs.terms)
    lhs.addTerm(term);
  return lhs;
}

Dim operator*(const Dim &lhs, const Dim &rhs) {
  Dim result = wrappingMul(lhs.constantTerm, rhs.constantTerm);
  for (const Dim::Term &left : lhs.terms) {
    for (const Dim::Term &right : rhs.terms) {
      Dim::Term term{wrappingMul(left.coefficient, right.coefficient), left.factors};
      llvm::append_range(term.factors, right.factors);
      result.addTerm(std::move(term));
    }
    result.addTerm({wrappingMul(left.coefficient, rhs.constantTerm), left.factors});
  }
  for (const Dim::Term &right : rhs.terms)
    result.addTerm({wrappingMul(lhs.constantTerm, right.coefficient), right.factors});
  return result;
}

static std::optional<Dim::Term> divideTerm(Dim::Term term, const Dim::Term &divisor) {
  if (divisor.coefficient <= 0 || term.coefficient % divisor.coefficient != 0)
    return std::nullopt;
  term.coefficient /= divisor.coefficient;
  for (Value factor : divisor.factors) {
    Value *found = llvm::find(term.factors, factor);
    if (found == term.factors.end())
      return std::nullopt;
    term.factors.erase(found);
  }
  return term;
}

std::optional<Dim> Dim::divideExactly(const Dim &divisor) const {
  // Dividing by the divisor's leading term gives the only candidate for most quotients.
  Term leading{divisor.constantTerm, {}};
  for (const Term &term : divisor.terms)
    if (term.factors.size() > leading.factors.size())
      leading = term;
  Dim quotient;
  if (std::optional<Term> part = divideTerm({constantTerm, {}}, leading))
    quotient.addTerm(*part);
  for (const Term &term : terms)
    if (std::optional<Term> part = divideTerm(term, leading))
      quotient.addTerm(*part);
  if (divisor == 0 || quotient * divisor != *this)
    return std::nullopt;
  return quotient;
}

Dim product(ArrayRef<Dim> dims) {
  Dim result = 1;
  for (const Dim &dim : dims)
    result *= dim;
  return result;
}

Shape getStrides(ArrayRef<Dim> shape) {
  Shape strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis > 1; --axis)
    strides[axis - 2] = strides[axis - 1] * shape[axis - 1];
  return strides;
}

Shape getDims(ArrayRef<int64_t> statics, ValueRange dynamics) {
  Shape dims;
  auto next = dynamics.begin();
  for (int64_t size : statics)
    dims.push_back(ShapedType::isDynamic(size) ? Dim(*next++) : Dim(size));
  return dims;
}

SmallVector<int64_t> getStatics(ArrayRef<Dim> dims) {
  return llvm::map_to_vector(
      dims, [](const Dim &dim) { return dim.getConstantOr(ShapedType::kDynamic); });
}

} // namespace ingot
