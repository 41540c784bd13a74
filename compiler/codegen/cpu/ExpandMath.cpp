// Transcendental functions become the routines of math/Functions.h, on whole vectors. Only `pow` in
// `f64`, and the sine and cosine of huge angles, call libm for each lane.

#include "compiler/codegen/Passes.h"
#include "compiler/codegen/body/MathCalls.h"
#include "compiler/codegen/cpu/math/Functions.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace ingot {

#define GEN_PASS_DEF_EXPANDMATH
#include "compiler/codegen/Passes.h.inc"

using vector_math::Real;

/// `usual`, except for libm's result of `op` in the `rare` lanes.
static Real mendRareLanes(Operation *op, Real usual, vector_math::Mask rare, SymbolTable &symbols) {
  CodeBuilder &b = usual.getBuilder();
  Value isAnyRare = rare.value;
  if (countLanes(isAnyRare) > 1)
    isAnyRare = vector::ReductionOp::create(b, vector::CombiningKind::OR, rare.value);
  auto branch = scf::IfOp::create(b, op->getResultTypes(), isAnyRare, /*withElseRegion=*/true);
  b.setInsertionPointToEnd(branch.elseBlock());
  scf::YieldOp::create(b, usual.getValue());
  b.setInsertionPointToEnd(branch.thenBlock());
  Operation *exact = b.clone(*op);
  scf::YieldOp::create(b, select(rare, Real(b, exact->getResult(0)), usual).getValue());
  replaceWithMathCalls(exact, symbols);
  return {b, branch.getResult(0)};
}

/// Whether `x` is minus a square or a magnitude, as in a Gaussian or a softplus.
static bool isNeverPositive(Value x) {
  auto negation = x.getDefiningOp<arith::NegFOp>();
  if (!negation)
    return false;
  auto product = negation.getOperand().getDefiningOp<arith::MulFOp>();
  return (product && product.getLhs() == product.getRhs()) ||
         negation.getOperand().getDefiningOp<math::AbsFOp>();
}

static void expand(Operation *op, SymbolTable &symbols) {
  CodeBuilder b(op->getLoc(), op);
  Real first(b, op->getOperands().front());
  Real last(b, op->getOperands().back());
  if (isa<math::PowFOp>(op) && first.isDouble()) {
    replaceWithMathCalls(op, symbols);
    return;
  }
  Real result =
      llvm::TypeSwitch<Operation *, Real>(op)
          .Case([&](math::ExpOp) {
            return isNeverPositive(first.getValue()) ? expOfNonpositive(first) : exp(first);
          })
          .Case([&](math::ExpM1Op) { return expm1(first); })
          .Case([&](math::LogOp) { return log(first); })
          .Case([&](math::Log1pOp) { return log1p(first); })
          .Case([&](math::TanhOp) { return tanh(first); })
          .Case([&](math::ErfOp) { return erf(first); })
          .Case([&](math::SinOp) { return sin(first); })
          .Case([&](math::CosOp) { return cos(first); })
          .Case([&](math::PowFOp) { return pow(first, last); })
          .Case([&](math::Atan2Op) { return atan2(first, last); });
  if (isa<math::SinOp, math::CosOp>(op))
    result = mendRareLanes(op, result, isHugeAngle(first), symbols);
  op->getResult(0).replaceAllUsesWith(result.getValue());
  op->erase();
}

/// The product in `sum`, if that is `p * x + constant`.
static arith::MulFOp matchHornerStep(Value sum) {
  auto add = sum.getDefiningOp<arith::AddFOp>();
  if (!add || !add.getLhs().hasOneUse())
    return {};
  auto splat = add.getRhs().getDefiningOp<vector::BroadcastOp>();
  if (!matchPattern(splat ? splat.getSource() : add.getRhs(), m_Constant()))
    return {};
  return add.getLhs().getDefiningOp<arith::MulFOp>();
}

/// (p * x + c) * x + d => fma(fma(p, x, c), x, d), as in the library's special functions. Other
/// products stay rounded, since programs count on `a * b - a * b` being 0.
static void fusePolynomials(ModuleOp module) {
  llvm::SetVector<Operation *> steps;
  module.walk([&](arith::AddFOp sum) {
    arith::MulFOp outer = matchHornerStep(sum);
    arith::MulFOp inner = outer ? matchHornerStep(outer.getLhs()) : arith::MulFOp();
    if (inner && inner.getRhs() == outer.getRhs()) {
      steps.insert(outer.getLhs().getDefiningOp());
      steps.insert(sum);
    }
  });
  for (Operation *sum : steps) {
    CodeBuilder b(sum->getLoc(), sum);
    auto multiply = sum->getOperand(0).getDefiningOp<arith::MulFOp>();
    sum->getResult(0).replaceAllUsesWith(
        b.multiplyAdd(multiply.getLhs(), multiply.getRhs(), sum->getOperand(1)));
    sum->erase();
    multiply.erase();
  }
}

namespace {

struct ExpandMathPass : impl::ExpandMathBase<ExpandMathPass> {
  void runOnOperation() override {
    fusePolynomials(getOperation());
    SymbolTable symbols(getOperation());
    getOperation().walk([&](Operation *op) {
      if (isTranscendental(op))
        expand(op, symbols);
    });
  }
};

} // namespace
} // namespace ingot
