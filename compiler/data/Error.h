// Short ways to make an `llvm::Error`, and parts of its message.
#pragma once

#include "llvm/Support/Error.h"
#include "llvm/Support/FormatVariadic.h"

namespace ingot {

/// `format` is `llvm::formatv`'s.
template <typename... Values>
llvm::Error makeError(const char *format, Values &&...values) {
  return llvm::createStringError(llvm::formatv(format, std::forward<Values>(values)...).str());
}

/// Puts "PLACE: " before the message of a failure.
llvm::Error atPlace(const llvm::Twine &place, llvm::Error error);

/// Such as "the keys are 'a' and 'b'" or "there are no keys". A long list is shortened.
std::string listNames(llvm::StringRef plural, llvm::ArrayRef<llvm::StringRef> names);

} // namespace ingot
