#include "compiler/codegen/body/MathCalls.h"

#include "compiler/codegen/body/CodeBuilder.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace ingot {

bool isTranscendental(Operation *op) {
  return isa<math::ExpOp, math::ExpM1Op, math::LogOp, math::Log1pOp, math::TanhOp, math::ErfOp,
             math::SinOp, math::CosOp, math::PowFOp, math::Atan2Op>(op);
}

static StringRef getFunctionName(Operation *op) {
  if (isa<arith::RemFOp>(op))
    return "fmod";
  return isa<math::PowFOp>(op) ? "pow" : op->getName().stripDialect();
}

LLVM::LLVMFuncOp replaceWithMathCalls(Operation *op, SymbolTable &symbols, StringRef prefix) {
  Value result = op->getResult(0);
  Type type = getElementTypeOrSelf(result);
  std::string name = (prefix + getFunctionName(op)).str();
  if (type.isF32())
    name += "f";

  auto function = symbols.lookup<LLVM::LLVMFuncOp>(name);
  if (!function) {
    OpBuilder detached(op->getContext());
    auto signature =
        LLVM::LLVMFunctionType::get(type, SmallVector<Type>(op->getNumOperands(), type));
    function = LLVM::LLVMFuncOp::create(detached, op->getLoc(), name, signature);
    symbols.insert(function);
  }
  CodeBuilder b(op->getLoc(), op);
  result.replaceAllUsesWith(b.fromLanes(countLanes(result), [&](int64_t lane) {
    auto inputs =
        llvm::map_to_vector(op->getOperands(), [&](Value x) { return b.getLane(x, lane); });
    return LLVM::CallOp::create(b, function, inputs).getResult();
  }));
  op->erase();
  return function;
}

} // namespace ingot
