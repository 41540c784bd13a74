// Writes the JSON from which the runtime learns about its program; see runtime/Manifest.h.
#pragma once

#include "llvm/ADT/StringRef.h"

#include <string>

namespace ingot {

struct ProgramDescription;
class Target;

/// The section of a library that holds the manifest and a closing zero byte, so that it can be read
/// without loading the library.
constexpr llvm::StringLiteral manifestSection = ".ingot.manifest";

std::string formatManifest(const ProgramDescription &program, const Target &target);

} // namespace ingot
