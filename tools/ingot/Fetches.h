// The three forms in which `ingot run` gives out fetches: text, JSON and .npy files.
#pragma once

#include "tools/ingot/Manifest.h"

namespace ingot::driver {

/// One line for each fetch, or one for each row. A large array shows only its corners.
void printFetches(const EntrySpec &entry, llvm::ArrayRef<Array> fetches, llvm::raw_ostream &out);

/// One line, with every element.
void printFetchesAsJson(const EntrySpec &entry, int64_t call, llvm::ArrayRef<Array> fetches,
                        llvm::raw_ostream &out);

/// Writes NAME.npy for each fetch, with the name percent-encoded.
llvm::Error writeFetches(const EntrySpec &entry, llvm::ArrayRef<Array> fetches,
                         llvm::StringRef folder);

} // namespace ingot::driver
