// The compiler's last stage: from LLVM IR to a self-contained shared library and its C header.
#pragma once

#include "compiler/link/ConstantObject.h"
#include "compiler/link/Description.h"
#include "compiler/link/Target.h"

#include "llvm/Support/Error.h"

#include <string>

namespace llvm {
class Module;
} // namespace llvm

namespace ingot {

/// Where a library goes, and what its C names start with.
struct LibraryOutput {
  /// Finds what can be wrong before anything is compiled: a `prefix` that is no C identifier, a
  /// folder that does not exist, a target without a runtime. An empty `prefix` is taken from
  /// `path`.
  static llvm::Expected<LibraryOutput> resolve(llvm::StringRef path, llvm::StringRef prefix,
                                               const Target &target);

  std::string libraryPath;
  std::string headerPath;
  std::string prefix;
};

/// Links `code`, which defines `ingot_code` and has been through `optimizeModule`, with its
/// constants and the runtime. Replaces both files by renaming, and leaves them alone on failure.
///
/// The constants lie after everything else, and may be out of a 32-bit offset's reach. Functions
/// with internal linkage keep their names for profilers and debuggers; private ones do not.
llvm::Error writeLibrary(llvm::Module &code, llvm::ArrayRef<ConstantData> constants,
                         const ProgramDescription &program, const Target &target,
                         const LibraryOutput &output);

} // namespace ingot
