// The value of a feed, from a file or from the command line.
#pragma once

#include "compiler/data/Array.h"

#include "llvm/Support/Error.h"

namespace ingot {

/// What a feed takes. A negative size stands for any.
struct FeedType {
  ElementType type;
  llvm::ArrayRef<int64_t> shape;
};

/// Reads a .npy, IDX, CSV or JSON file, gzipped or not, converts the elements and checks the shape.
/// An error does not name the file. One that has a place in text is a TextError, whose cause
/// ends with the line.
llvm::Expected<Array> readFeedFile(llvm::StringRef path, FeedType feed);

/// The same for JSON text.
llvm::Expected<Array> parseFeedLiteral(llvm::StringRef text, FeedType feed);

} // namespace ingot
