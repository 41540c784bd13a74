// plan.tasks %n { ...%x... }  =>  plan.launch @kernel tasks %n (%x)
//
// The function has the form of `IngotKernel`. Constants go into it, and all else that the body
// takes from the host becomes an argument.

#include "compiler/codegen/Passes.h"
#include "dialects/ingot/SourcePlace.h"
#include "dialects/plan/PlanOps.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Transforms/RegionUtils.h"

#include <unordered_map>

using namespace mlir;

namespace ingot {

#define GEN_PASS_DEF_OUTLINEKERNELS
#include "compiler/codegen/Passes.h.inc"

/// A name for profilers and debuggers, from the node that does most of the work.
static std::string nameKernel(Location location, size_t number) {
  constexpr size_t maxNodeLength = 24;
  std::string name = "kernel" + std::to_string(number) + ".";
  std::string nodes = SourcePlace(location).node;
  for (char character : StringRef(nodes).split(',').first.take_back(maxNodeLength))
    name += llvm::isAlnum(character) ? character : '_';
  return name;
}

/// Moves the body of `tasks` to a new function, and lists what the host must pass.
static func::FuncOp outline(plan::TasksOp tasks, SmallVectorImpl<Value> &arguments) {
  llvm::SetVector<Value> used;
  getUsedValuesDefinedAbove(tasks.getBody(), used);

  ImplicitLocOpBuilder b(tasks.getLoc(), tasks.getContext());
  Type pointer = b.getType<LLVM::LLVMPointerType>();
  auto function =
      func::FuncOp::create(b, "kernel", b.getFunctionType({pointer, b.getI64Type(), pointer}, {}));
  function.setPrivate();
  function->setAttr("llvm.linkage", b.getAttr<LLVM::LinkageAttr>(LLVM::Linkage::Internal));
  // Nothing else points into the scratch memory.
  function.setArgAttr(2, LLVM::LLVMDialect::getNoAliasAttrName(), b.getUnitAttr());
  Block *block = function.addEntryBlock();
  b.setInsertionPointToStart(block);

  IRMapping mapping;
  for (Value value : used) {
    if (auto constant = value.getDefiningOp<arith::ConstantOp>()) {
      b.clone(*constant, mapping);
      continue;
    }
    Value address = LLVM::GEPOp::create(b, pointer, b.getI64Type(), block->getArgument(0),
                                        LLVM::GEPArg(static_cast<int32_t>(arguments.size())));
    bool isIndex = value.getType().isIndex();
    Value own = LLVM::LoadOp::create(b, isIndex ? b.getI64Type() : value.getType(), address);
    mapping.map(value, isIndex ? arith::IndexCastOp::create(b, value.getType(), own) : own);
    arguments.push_back(value);
  }

  Block &body = tasks.getBody().front();
  mapping.map(body.getArgument(0),
              arith::IndexCastOp::create(b, b.getIndexType(), block->getArgument(1)));
  mapping.map(body.getArgument(1), block->getArgument(2));
  body.walk([&](Operation *op) {
    for (OpOperand &operand : op->getOpOperands())
      operand.set(mapping.lookupOrDefault(operand.get()));
  });
  block->getOperations().splice(block->end(), body.getOperations());
  func::ReturnOp::create(b);
  return function;
}

static size_t hashBody(func::FuncOp function) {
  llvm::hash_code hash{0};
  function.getBody().walk([&](Operation *op) {
    hash = llvm::hash_combine(
        hash, OperationEquivalence::computeHash(op, OperationEquivalence::ignoreHashValue,
                                                OperationEquivalence::ignoreHashValue,
                                                OperationEquivalence::IgnoreLocations));
  });
  return hash;
}

namespace {

struct OutlineKernelsPass : impl::OutlineKernelsBase<OutlineKernelsPass> {
  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    std::unordered_multimap<size_t, func::FuncOp> kernels;
    auto share = [&](func::FuncOp function) {
      size_t hash = hashBody(function);
      for (auto [same, other] : llvm::make_range(kernels.equal_range(hash))) {
        if (OperationEquivalence::isRegionEquivalentTo(&function.getBody(), &other.getBody(),
                                                       OperationEquivalence::IgnoreLocations)) {
          function.erase();
          return other;
        }
      }
      function.setName(nameKernel(function.getLoc(), kernels.size()));
      symbols.insert(function);
      kernels.emplace(hash, function);
      return function;
    };

    SmallVector<plan::TasksOp> all;
    getOperation().walk([&](plan::TasksOp tasks) { all.push_back(tasks); });
    for (plan::TasksOp tasks : all) {
      SmallVector<Value> arguments;
      func::FuncOp function = share(outline(tasks, arguments));
      ImplicitLocOpBuilder b(tasks.getLoc(), tasks);
      plan::LaunchOp::create(b, function.getName(), tasks.getCount(), tasks.getScratchBytes(),
                             arguments);
      tasks.erase();
    }
  }
};

} // namespace
} // namespace ingot
