// `ingot compile`.
#include "compiler/text/Text.h"
#include "tools/ingot/Commands.h"
#include "tools/ingot/Failure.h"

#include "llvm/Support/FileSystem.h"

namespace ingot::driver {

llvm::Error compileCommand(const CompileOptions &options) {
  CompileOptions completed = options;
  if (options.output.empty() && options.lastStage == Stage::Library)
    return wrongCommandLine("name the library, as in '-o libmodel.so'");
  if (options.output.empty())
    completed.output = "-";
  else if (llvm::sys::fs::equivalent(options.input, options.output))
    return wrongCommandLine("the output " + quote(options.output) + " would replace the program");

  if (llvm::failed(compile(completed, llvm::errs())))
    return alreadyReported();
  return llvm::Error::success();
}

} // namespace ingot::driver
