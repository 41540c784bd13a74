// plan.tasks %n { ...%x... }  =>  plan.launch @kernel tasks %n (%x)
//
// The function has the form of `IngotKernel`. Constants go into it, and all else that the body
// takes from the host becomes an argument.

#include "compiler/codegen/DistinctKernels.h"
#include "compiler/codegen/Passes.h"
#include "dialects/plan/PlanOps.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace ingot {

#define GEN_PASS_DEF_OUTLINEKERNELS
#include "compiler/codegen/Passes.h.inc"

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

namespace {

struct OutlineKernelsPass : impl::OutlineKernelsBase<OutlineKernelsPass> {
  void runOnOperation() override {
    DistinctKernels kernels(getOperation(), '.');
    SmallVector<plan::TasksOp> all;
    getOperation().walk([&](plan::TasksOp tasks) { all.push_back(tasks); });
    for (plan::TasksOp tasks : all) {
      SmallVector<Value> arguments;
      StringAttr name = kernels.add(outline(tasks, arguments));
      ImplicitLocOpBuilder b(tasks.getLoc(), tasks);
      plan::LaunchOp::create(b, name.getValue(), tasks.getCount(), tasks.getScratchBytes(),
                             arguments);
      tasks.erase();
    }
  }
};

} // namespace
} // namespace ingot
