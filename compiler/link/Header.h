// The C header that goes beside a library.
#pragma once

#include "llvm/Support/raw_ostream.h"

namespace ingot {

struct CInterface;

/// The header is C99 and C++11, all ASCII, and needs no other file of Ingot's.
void writeHeader(const CInterface &interface, llvm::raw_ostream &out);

} // namespace ingot
