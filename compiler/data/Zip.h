// Enough of the zip format to read a .npz file: stored and deflated members, and zip64.
#pragma once

#include "compiler/data/Input.h"

#include <vector>

namespace ingot {

struct ZipMember {
  std::string name;
  uint16_t flags;
  uint16_t method;
  uint32_t crc;
  uint64_t compressedSize;
  uint64_t headerOffset;
};

llvm::Expected<std::vector<ZipMember>> readZipDirectory(llvm::StringRef path);

/// The member's content, which is checked when it has been read to the end.
llvm::Expected<Input> openZipMember(llvm::StringRef path, const ZipMember &member);

} // namespace ingot
