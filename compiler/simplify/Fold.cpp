// Folding and sharing feed each other, so one walk does both: by the time it reaches an op, that
// op's operands are final.

#include "compiler/simplify/Passes.h"
#include "compiler/simplify/StaticSizes.h"
#include "dialects/ingot/DimBuilder.h"

#include "llvm/ADT/ScopedHashTable.h"

using namespace mlir;

namespace ingot {

#define GEN_PASS_DEF_FOLD
#include "compiler/simplify/Passes.h.inc"

namespace {

/// Two ops are equal if they differ at most in their source places.
struct EqualOps : llvm::DenseMapInfo<Operation *> {
  static unsigned getHashValue(const Operation *op) {
    return OperationEquivalence::computeHash(
        const_cast<Operation *>(op), OperationEquivalence::directHashValue,
        OperationEquivalence::ignoreHashValue, OperationEquivalence::IgnoreLocations);
  }

  static bool isEqual(const Operation *lhs, const Operation *rhs) {
    auto isReal = [](const Operation *op) {
      return op != getEmptyKey() && op != getTombstoneKey();
    };
    if (lhs == rhs || !isReal(lhs) || !isReal(rhs))
      return lhs == rhs;
    return OperationEquivalence::isEquivalentTo(const_cast<Operation *>(lhs),
                                                const_cast<Operation *>(rhs),
                                                OperationEquivalence::IgnoreLocations);
  }
};

class Folder {
public:
  void visit(Block &block);

private:
  void visit(Operation *op);
  void visit(CheckOp op);
  LogicalResult fold(Operation *op);
  void share(Operation *op);

  llvm::ScopedHashTable<Operation *, Operation *, EqualOps> available;
  llvm::ScopedHashTable<Value, bool> checked;
  /// Behind a check that always fails, sizes may contradict each other, and must stay out of types.
  bool isReachable = true;
};

struct FoldPass : impl::FoldBase<FoldPass> {
  void runOnOperation() override {
    for (Block &block : getOperation().getBody())
      Folder().visit(block);
  }
};

} // namespace

/// Moves the ops of the branch that is always taken, if there is one, behind `op`.
static void resolveBranch(scf::IfOp op, bool condition) {
  if (Block *taken = condition ? op.thenBlock() : op.elseBlock()) {
    op.replaceAllUsesWith(taken->getTerminator()->getOperands());
    taken->getTerminator()->erase();
    op->getBlock()->getOperations().splice(std::next(op->getIterator()), taken->getOperations());
  }
}

void Folder::visit(Block &block) {
  llvm::ScopedHashTableScope opScope(available);
  llvm::ScopedHashTableScope checkScope(checked);
  bool wasReachable = isReachable;
  for (auto next = block.begin(); next != block.end();) {
    auto branch = dyn_cast<scf::IfOp>(*next);
    if (auto known = branch ? getKnownCondition(branch.getCondition()) : std::nullopt) {
      resolveBranch(branch, *known);
      next = block.getOperations().erase(next);
    } else {
      visit(&*next++);
    }
  }
  isReachable = wasReachable;
}

void Folder::visit(Operation *op) {
  if (auto check = dyn_cast<CheckOp>(op))
    return visit(check);
  for (Region &region : op->getRegions())
    for (Block &block : region)
      visit(block);
  if (op->getNumRegions() > 0 || op->getNumResults() == 0 || !isMemoryEffectFree(op))
    return;
  if (isReachable && op->hasTrait<Sized>())
    makeSizesStatic(op);
  if (failed(fold(op)))
    share(op);
}

void Folder::visit(CheckOp op) {
  Value condition = op.getCondition();
  std::optional<bool> known = getKnownCondition(condition);
  if (known == true || checked.lookup(condition)) {
    op.erase();
    return;
  }
  checked.insert(condition, true);
  if (known == false)
    isReachable = false;
}

LogicalResult Folder::fold(Operation *op) {
  OpBuilder builder(op);
  SmallVector<Value> results;
  SmallVector<Operation *> constants;
  if (failed(builder.tryFold(op, results, &constants)) || results.empty())
    return failure();
  op->replaceAllUsesWith(results);
  op->erase();
  for (Operation *constant : constants)
    share(constant);
  return success();
}

void Folder::share(Operation *op) {
  if (Operation *earlier = available.lookup(op)) {
    op->replaceAllUsesWith(earlier);
    op->erase();
  } else {
    available.insert(op, op);
  }
}

} // namespace ingot
