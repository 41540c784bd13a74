// Text to IR, the passes of Stages.cpp, LLVM, and the linker: data moves one way.

#include "compiler/Pipeline.h"

#include "compiler/Stages.h"
#include "compiler/build/BuildProgram.h"
#include "compiler/build/DiagnosticPrinter.h"
#include "compiler/build/Limits.h"
#include "compiler/codegen/Passes.h"
#include "compiler/control_flow/PrintWithNames.h"
#include "compiler/link/Backend.h"
#include "compiler/link/Library.h"

#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/thread.h"

using namespace mlir;

namespace ingot {

namespace {

/// A failure whose diagnostic has been printed.
struct Diagnosed : llvm::ErrorInfo<Diagnosed> {
  void log(raw_ostream &) const override {}
  std::error_code convertToErrorCode() const override { return llvm::inconvertibleErrorCode(); }

  static inline char ID = 0; // NOLINT(readability-identifier-naming): LLVM's name
};

} // namespace

static llvm::Error writeText(StringRef path, function_ref<void(raw_ostream &)> print) {
  return llvm::writeToOutput(path, [&](raw_ostream &out) {
    print(out);
    return llvm::Error::success();
  });
}

/// The bytes belong to the module's context.
static std::vector<ConstantData> takeConstants(ModuleOp module) {
  std::vector<ConstantData> constants;
  for (Operation &global : module)
    if (Attribute data = global.removeDiscardableAttr(constantDataAttrName))
      constants.push_back(
          {SymbolTable::getSymbolName(&global).str(), cast<DenseElementsAttr>(data).getRawData()});
  return constants;
}

static llvm::Error writeCode(llvm::Module &code, const CompileOptions &options,
                             const Target &target) {
  if (options.lastStage == Stage::Llvm)
    return writeText(options.output, [&](raw_ostream &out) { out << code; });
  SmallString<0> assembly;
  llvm::raw_svector_ostream stream(assembly);
  emitAssembly(code, target, stream);
  return writeText(options.output, [&](raw_ostream &out) { out << assembly; });
}

static llvm::Error runPipeline(const CompileOptions &options, raw_ostream &diagnostics) {
  llvm::Expected<Target> target = Target::resolve(options.cpu, options.triple);
  if (!target)
    return target.takeError();
  std::optional<LibraryOutput> library;
  if (options.lastStage == Stage::Library)
    if (llvm::Error error =
            LibraryOutput::resolve(options.output, options.name, *target).moveInto(library))
      return error;

  DialectRegistry registry;
  registerDialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.loadDialect<IngotDialect>();
  context.printOpOnDiagnostic(false);
  SourceFiles files(options.input, options.root);
  DiagnosticPrinter printer(context, files, diagnostics);

  OwningOpRef<ModuleOp> module = buildProgram(files, context);
  if (!module)
    return llvm::make_error<Diagnosed>();
  ProgramDescription program = describeProgram(*module);

  PassManager passes(&context);
  addStages(passes, options.lastStage, *target);
  if (failed(passes.run(*module)))
    return llvm::make_error<Diagnosed>();
  if (options.lastStage == Stage::ControlFlow)
    return writeText(options.output, [&](raw_ostream &out) { printWithNames(*module, out); });
  if (options.lastStage < Stage::Llvm)
    return writeText(options.output, [&](raw_ostream &out) { module->print(out); });

  std::vector<ConstantData> constants = takeConstants(*module);
  llvm::LLVMContext llvmContext;
  std::unique_ptr<llvm::Module> code = translateModuleToLLVMIR(*module, llvmContext, "program");
  if (!code)
    return llvm::make_error<Diagnosed>();
  optimizeModule(*code, *target);
  if (!library)
    return writeCode(*code, options, *target);
  return writeLibrary(*code, constants, program, *target, *library);
}

LogicalResult compile(const CompileOptions &options, raw_ostream &diagnostics) {
  // The limits on nesting are promised whatever stack the caller has.
  std::optional<llvm::Error> outcome;
  llvm::thread(std::optional(stackBytes), [&] {
    outcome = runPipeline(options, diagnostics);
  }).join();
  llvm::Error error = std::move(*outcome);
  LogicalResult result = failure(static_cast<bool>(error));
  llvm::handleAllErrors(
      std::move(error), [](const Diagnosed &) {},
      [&](const llvm::ErrorInfoBase &other) {
        diagnostics << "ingot: error: " << other.message() << "\n";
      });
  return result;
}

} // namespace ingot
