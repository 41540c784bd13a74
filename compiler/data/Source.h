// Where bytes come from: a file, or a filter over another source.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <memory>

namespace ingot {

class Source {
public:
  virtual ~Source() = default;

  /// Fills some of `buffer`, which is not empty, and returns how much. That is 0 only at the end.
  virtual llvm::Expected<size_t> read(llvm::MutableArrayRef<char> buffer) = 0;
};

struct ByteRange {
  uint64_t offset;
  uint64_t size;
};

/// Opens a whole file, which may be a pipe, or a range of a regular file.
llvm::Expected<std::unique_ptr<Source>> openFile(llvm::StringRef path,
                                                 std::optional<ByteRange> range = std::nullopt);

/// Decompresses one or more gzip members, and checks their checksums.
std::unique_ptr<Source> gunzip(std::unique_ptr<Source> compressed);

/// Decompresses bare deflated data, as a zip archive holds it.
std::unique_ptr<Source> inflateRaw(std::unique_ptr<Source> compressed);

/// Passes the bytes on, and fails at their end unless they have this CRC-32.
std::unique_ptr<Source> checkCrc(std::unique_ptr<Source> source, uint32_t expected);

} // namespace ingot
