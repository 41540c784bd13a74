// gpu.module { gpu.func ... }  =>  module attributes {plan.ptx = "..."}

#include "compiler/codegen/Passes.h"
#include "compiler/codegen/body/MathCalls.h"
#include "compiler/codegen/cuda/Libdevice.h"
#include "compiler/codegen/cuda/NarrowIndices.h"
#include "compiler/codegen/cuda/Ptx.h"
#include "dialects/plan/Placement.h"

#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/GPUToNVVM/GPUToNVVMPass.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Target/LLVMIR/Dialect/GPU/GPUToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/Module.h"

using namespace mlir;

namespace ingot {

#define GEN_PASS_DEF_COMPILEGPUKERNELS
#include "compiler/codegen/Passes.h.inc"

/// Returns the place of the first call, if there is one. A GPU's own remainder is not exact.
static std::optional<Location> callLibdevice(gpu::GPUModuleOp kernels) {
  SymbolTable symbols(kernels);
  std::optional<Location> first;
  kernels.walk([&](Operation *op) {
    if (!isTranscendental(op) && !isa<arith::RemFOp>(op))
      return;
    first = first.value_or(op->getLoc());
    replaceWithMathCalls(op, symbols, libdevicePrefix);
  });
  return first;
}

static LogicalResult convertToNvvm(gpu::GPUModuleOp kernels) {
  MLIRContext *context = kernels.getContext();
  LLVMTypeConverter converter(context);
  configureGpuToNVVMTypeConverter(converter);
  RewritePatternSet patterns(context);
  // What is left of `math` is single instructions. These patterns would ask libdevice for them.
  populateGpuToNVVMConversionPatterns(converter, patterns, /*benefit=*/0);
  populateMathToLLVMConversionPatterns(converter, patterns);
  arith::populateArithToLLVMConversionPatterns(converter, patterns);
  cf::populateControlFlowToLLVMConversionPatterns(converter, patterns);
  ub::populateUBToLLVMConversionPatterns(converter, patterns);
  populateVectorToLLVMConversionPatterns(converter, patterns);

  ConversionTarget target(*context);
  target.addLegalDialect("llvm", "nvvm");
  target.addLegalOp<gpu::GPUModuleOp>();
  return applyFullConversion(kernels, target, std::move(patterns), {.allowPatternRollback = false});
}

namespace {

struct CompileGpuKernelsPass : impl::CompileGpuKernelsBase<CompileGpuKernelsPass> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<cf::ControlFlowDialect, gpu::GPUDialect>();
    registerGPUDialectTranslation(registry);
    registerNVVMDialectTranslation(registry);
  }

  FailureOr<std::string> compile(gpu::GPUModuleOp kernels) {
    narrowIndices(kernels);
    std::optional<Location> mathPlace = callLibdevice(kernels);
    OpPassManager flatten(kernels->getName());
    flatten.addPass(createSCFToControlFlowPass({.allowPatternRollback = false}));
    if (failed(runPipeline(flatten, kernels)) || failed(convertToNvvm(kernels)))
      return failure();

    llvm::LLVMContext context;
    std::unique_ptr<llvm::Module> module = translateModuleToLLVMIR(kernels, context);
    if (!module)
      return failure();
    if (mathPlace)
      if (llvm::Error error = linkLibdevice(*module, libdevice))
        return emitError(*mathPlace, llvm::toString(std::move(error)));
    llvm::Expected<std::string> text = compileToPtx(*module, architecture);
    if (!text)
      return emitError(kernels.getLoc(), llvm::toString(text.takeError()));
    return std::move(*text);
  }

  void runOnOperation() override {
    for (auto kernels : llvm::make_early_inc_range(getOperation().getOps<gpu::GPUModuleOp>())) {
      FailureOr<std::string> text = compile(kernels);
      if (failed(text))
        return signalPassFailure();
      getOperation()->setAttr(plan::ptxAttrName, StringAttr::get(&getContext(), *text));
      kernels.erase();
    }
  }
};

} // namespace
} // namespace ingot
