// Runs LLVM's optimizer and code generator.
#include "compiler/link/Backend.h"

#include "compiler/link/Lockstep.h"
#include "compiler/link/Target.h"

#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Passes/StandardInstrumentations.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/Scalar/LoopUnrollPass.h"

using namespace llvm;

namespace ingot {

/// What both calling conventions promise.
constexpr int stackAlignmentBytes = 16;

static void assignToTarget(Module &module, const Target &target) {
  TargetMachine &machine = target.machine();
  module.setTargetTriple(target.triple());
  module.setDataLayout(machine.createDataLayout());
  module.setPICLevel(PICLevel::BigPIC);

  std::string vectorBits = std::to_string(8 * target.vectorBytes());
  for (Function &function : module) {
    if (function.isDeclaration())
      continue;
    function.addFnAttr("target-cpu", machine.getTargetCPU());
    function.addFnAttr("target-features", machine.getTargetFeatureString());
    function.addFnAttr("prefer-vector-width", vectorBits);
    // A large frame must not jump over the guard page of a caller's small stack.
    function.addFnAttr("probe-stack", "inline-asm");
    // LLVM would spill to any 16 bytes, and a store that straddles two pages takes many cycles.
    if (target.vectorBytes() > stackAlignmentBytes)
      function.addFnAttr(
          Attribute::getWithStackAlignment(module.getContext(), Align(target.vectorBytes())));
    // Nothing unwinds through generated code, but debuggers and profilers walk it.
    function.setDoesNotThrow();
    function.setUWTableKind(UWTableKind::Async);
  }
}

void optimizeModule(Module &module, const Target &target) {
  assignToTarget(module, target);

  // The kernel emitters have chosen the vectors and the unrolling; more only costs compile time.
  PipelineTuningOptions tuning;
  tuning.LoopVectorization = false;
  tuning.LoopInterleaving = false;
  tuning.SLPVectorization = false;
  tuning.LoopUnrolling = false;
  // Without this, passes ignore `optnone`.
  PassInstrumentationCallbacks callbacks;
  OptNoneInstrumentation skipping(/*DebugLogging=*/false);
  skipping.registerCallbacks(callbacks);
  PassBuilder builder(&target.machine(), tuning, std::nullopt, &callbacks);
  // Short loops of a known length are still worth dissolving.
  builder.registerLoopOptimizerEndEPCallback([](LoopPassManager &passes, OptimizationLevel level) {
    passes.addPass(LoopFullUnrollPass(static_cast<int>(level.getSpeedupLevel())));
  });

  LoopAnalysisManager loopAnalyses;
  FunctionAnalysisManager functionAnalyses;
  CGSCCAnalysisManager callGraphAnalyses;
  ModuleAnalysisManager moduleAnalyses;
  builder.registerModuleAnalyses(moduleAnalyses);
  builder.registerCGSCCAnalyses(callGraphAnalyses);
  builder.registerFunctionAnalyses(functionAnalyses);
  builder.registerLoopAnalyses(loopAnalyses);
  builder.crossRegisterProxies(loopAnalyses, functionAnalyses, callGraphAnalyses, moduleAnalyses);
  builder.buildPerModuleDefaultPipeline(OptimizationLevel::O2).run(module, moduleAnalyses);
  keepPolynomialsInStep(module, target);
}

static void emit(Module &module, const Target &target, CodeGenFileType type,
                 raw_pwrite_stream &out) {
  legacy::PassManager passes;
  [[maybe_unused]] bool failed = target.machine().addPassesToEmitFile(passes, out, nullptr, type);
  assert(!failed && "every supported target emits assembly and objects");
  passes.run(module);
}

void emitAssembly(Module &module, const Target &target, raw_pwrite_stream &out) {
  emit(module, target, CodeGenFileType::AssemblyFile, out);
}

void emitObject(Module &module, const Target &target, raw_pwrite_stream &out) {
  emit(module, target, CodeGenFileType::ObjectFile, out);
}

} // namespace ingot
