// The IDX format, in which MNIST and its relatives come.
#pragma once

#include "compiler/data/Input.h"

namespace ingot {

/// Whether a file that starts with these bytes is an IDX file.
bool isIdx(llvm::StringRef start);

llvm::Expected<Array> readIdx(Input &input);

} // namespace ingot
