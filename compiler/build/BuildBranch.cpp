// An `if` becomes an `scf.if`, and a function that may return early a `flow.scope`. Either is made
// without results first, since only its paths tell their types.

#include "compiler/build/Constructs.h"

using namespace mlir;

namespace ingot {

static Values conformAll(TensorBuilder &b, const Arrival &arrival, ArrayRef<Layout> layouts) {
  Values values;
  for (auto [value, layout] : llvm::zip_equal(arrival.values, layouts))
    if (layout.elementType)
      values.push_back(conform(b, *value, layout));
  return values;
}

/// Ends the paths to `op`, and puts an op with their results in its place.
static Operands finish(Walk &walk, const Construct &construct, Operation *op,
                       ArrayRef<Arrival> arrivals) {
  if (arrivals.empty())
    throw LocatedError(*walk.flow.dropped);
  SmallVector<Layout, 0> layouts;
  for (unsigned slot : llvm::seq<unsigned>(construct.slots.size()))
    layouts.push_back(join(walk.guesses, construct, slot, arrivals, op));

  for (const Arrival &arrival : arrivals) {
    TensorBuilder b = buildAt(arrival, walk.builder);
    Values values = conformAll(b, arrival, layouts);
    if (arrival.leave)
      cast<flow::LeaveOp>(arrival.leave).getValuesMutable().assign(values);
    else
      scf::YieldOp::create(b, values);
  }
  op = flow::changeResults(op, getCarriedTypes(layouts));

  // A side that has been given up never runs.
  for (Region &side : op->getRegions()) {
    if (!isa<scf::IfOp>(op) || (!side.front().empty() && isa<scf::YieldOp>(side.front().back())))
      continue;
    TensorBuilder b(op->getLoc(), &side.front(), side.front().end());
    scf::YieldOp::create(b, llvm::map_to_vector(op->getResultTypes(), [&](Type type) {
                           return createUndefined(b, type);
                         }));
  }
  return toOperands(walk.builder, walk.guesses, op->getResults(), layouts);
}

/// Only one side has a region, which jumps away.
static void buildExit(Evaluator &evaluator, const Construct &construct, Value condition) {
  TensorBuilder &b = evaluator.walk.builder;
  bool leavesOnTrue = !construct.body.steps.empty();
  Value leaves = leavesOnTrue ? condition : b.negate(condition);
  std::optional<bool> known = getKnownCondition(leaves);
  auto branch = b.createPlaced<scf::IfOp>(TypeRange(), leaves, /*addThenBlock=*/true,
                                          /*addElseBlock=*/false);
  buildRegion(evaluator, leavesOnTrue ? construct.body : construct.other, *branch.thenBlock(),
              /*isDead=*/known == false);
  auto atEnd = OpBuilder::atBlockEnd(branch.thenBlock());
  scf::YieldOp::create(atEnd, branch.getLoc());
  evaluator.walk.flow.isDead |= known == true;
}

Operands buildBranch(Evaluator &evaluator, const Construct &construct) {
  TensorBuilder &b = evaluator.walk.builder;
  Value condition = toCondition(b, getSubject(evaluator, construct));
  if (!construct.hasJumps) {
    buildExit(evaluator, construct, condition);
    return {};
  }

  std::optional<bool> known = getKnownCondition(condition);
  auto branch = b.createPlaced<scf::IfOp>(TypeRange(), condition, /*addThenBlock=*/true,
                                          /*addElseBlock=*/true);
  OpenConstruct open(evaluator.walk, construct);
  buildRegion(evaluator, construct.body, *branch.thenBlock(), /*isDead=*/known == false);
  buildRegion(evaluator, construct.other, *branch.elseBlock(), /*isDead=*/known == true);
  return finish(evaluator.walk, construct, branch, open.takeArrivals());
}

Operands buildScope(Evaluator &evaluator, const Construct &construct) {
  flow::ScopeOp scope = openScope(evaluator.walk.builder, {}, "return");
  OpenConstruct open(evaluator.walk, construct, {.end = scope.getLabel()});
  buildRegion(evaluator, construct.body, *scope.getBody(), /*isDead=*/false);
  return finish(evaluator.walk, construct, scope, open.takeArrivals());
}

} // namespace ingot
