// Makes files for the readers, and turns what they give into text that a test can compare.
#pragma once

#include "compiler/data/Array.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/FileUtilities.h"

#include <gtest/gtest.h>

namespace ingot::test {

/// Such as "int32 [2]: 1 2", or "error: " and the message.
std::string show(llvm::Expected<Array> array);

/// For EXPECT_PRED2.
bool isErrorWith(const std::string &shown, const std::string &part);

/// The little-endian bytes of the values.
template <typename T>
std::string bytesOf(std::initializer_list<T> values) {
  return {reinterpret_cast<const char *>(values.begin()), values.size() * sizeof(T)};
}

/// `shape` is a Python tuple.
std::string npy(const std::string &descriptor, const std::string &shape, const std::string &data);
std::string npyWithHeader(const std::string &header, const std::string &data, char version = 1);

std::string gzip(const std::string &bytes);
std::string deflateRaw(const std::string &bytes);

class TemporaryFile {
public:
  explicit TemporaryFile(llvm::StringRef content);

  llvm::StringRef path() const { return name; }

private:
  llvm::SmallString<64> name;
  llvm::FileRemover remover;
};

} // namespace ingot::test
