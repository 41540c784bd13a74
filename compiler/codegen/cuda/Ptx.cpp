#include "compiler/codegen/cuda/Ptx.h"

#include "compiler/text/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

#include <mutex>

using namespace llvm;

namespace ingot {

namespace {

struct Architecture {
  std::string getName() const { return "sm_" + std::to_string(capability); }

  int64_t capability;
  /// The first version of PTX that knows it, or 7.0, which has all that kernels use.
  int64_t ptxVersion;
};

} // namespace

constexpr Architecture architectures[] = {{75, 70},  {80, 70},  {86, 71},  {87, 74},
                                          {88, 90},  {89, 78},  {90, 78},  {100, 86},
                                          {103, 88}, {110, 90}, {120, 87}, {121, 88}};

/// Kernels arrive unrolled, with their values in registers, and the driver optimizes them again. So
/// this only cleans up, in a fraction of the time of LLVM's own pipelines.
constexpr StringLiteral pipeline =
    "nvvm-reflect,always-inline,globaldce,"
    "function(scalarizer,sroa,early-cse<memssa>,simplifycfg,instcombine<no-verify-fixpoint>,"
    "loop-mssa(loop-rotate,licm),simplifycfg,infer-alignment)";

static Expected<Architecture> findArchitecture(StringRef name) {
  SmallVector<std::string> names;
  for (const Architecture &architecture : architectures) {
    if (name == architecture.getName())
      return architecture;
    names.push_back(architecture.getName());
  }
  return createStringError("unknown GPU architecture " + quote(name) + "; the choices are " +
                           join(names, ", "));
}

Expected<int64_t> parseGpuArchitecture(StringRef name) {
  Expected<Architecture> architecture = findArchitecture(name);
  if (!architecture)
    return architecture.takeError();
  return architecture->capability;
}

static std::unique_ptr<TargetMachine> createMachine(const Architecture &architecture) {
  static std::once_flag initialized;
  std::call_once(initialized, [] {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
    // It would widen three loads to four, past the end of a tensor. Emitters make their own
    // vectors.
    cl::Option *option = cl::getRegisteredOptions().lookup("disable-nvptx-load-store-vectorizer");
    option->addOccurrence(0, option->ArgStr, "true");
  });
  Triple triple("nvptx64-nvidia-cuda");
  std::string error;
  const Target *backEnd = TargetRegistry::lookupTarget(triple, error);
  TargetOptions options;
  options.AllowFPOpFusion = FPOpFusion::Standard; // fuses llvm.fmuladd, and nothing else
  return std::unique_ptr<TargetMachine>(backEnd->createTargetMachine(
      triple, architecture.getName(), "+ptx" + std::to_string(architecture.ptxVersion), options,
      std::nullopt, std::nullopt, CodeGenOptLevel::Default));
}

static void optimize(Module &module, TargetMachine &machine) {
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager components;
  ModuleAnalysisManager modules;
  PassBuilder builder(&machine);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);
  ModulePassManager passes;
  cantFail(builder.parsePassPipeline(passes, pipeline));
  passes.run(module, modules);
}

Expected<std::string> compileToPtx(Module &module, int64_t capability) {
  Expected<Architecture> architecture = findArchitecture("sm_" + std::to_string(capability));
  if (!architecture)
    return architecture.takeError();
  std::unique_ptr<TargetMachine> machine = createMachine(*architecture);
  module.setTargetTriple(machine->getTargetTriple());
  module.setDataLayout(machine->createDataLayout());
  optimize(module, *machine);

  SmallString<0> text;
  raw_svector_ostream stream(text);
  legacy::PassManager passes;
  machine->addPassesToEmitFile(passes, stream, nullptr, CodeGenFileType::AssemblyFile);
  passes.run(module);
  return std::string(text);
}

} // namespace ingot
