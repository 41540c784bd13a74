// The files that go into every library. They are made when Ingot is built and kept inside it, so
// compiling needs no C compiler and no installed runtime.
#pragma once

#include "llvm/Support/MemoryBufferRef.h"
#include "llvm/TargetParser/Triple.h"

#include <vector>

namespace ingot {

/// The linker's inputs, each under a file name: the runtime, the helpers that LLVM's code may call,
/// and stubs of the C library. There are none if this build has no runtime for `triple`.
std::vector<llvm::MemoryBufferRef> embeddedLinkInputs(const llvm::Triple &triple);

/// The symbols of those inputs that start with `prefix`.
std::vector<llvm::StringRef> embeddedSymbols(const llvm::Triple &triple, llvm::StringRef prefix);

/// The text of runtime/Api.h.
llvm::StringRef embeddedApiHeader();

} // namespace ingot
