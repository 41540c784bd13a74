// NVIDIA's math library. It is linked at compile time, so that a library needs only the driver.
#pragma once

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

namespace llvm {
class Module;
} // namespace llvm

namespace ingot {

/// What the names of its functions start with.
inline constexpr llvm::StringLiteral libdevicePrefix = "__nv_";

/// Defines those of its functions that `module` declares. Without a `path`, it is the CUDA
/// toolkit's.
llvm::Error linkLibdevice(llvm::Module &module, llvm::StringRef path);

} // namespace ingot
