// Turns a user's names, which may be any text, into C identifiers and comments.
#pragma once

#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringRef.h"

#include <string>

namespace ingot {

/// Whether `name` is a letter followed by letters, digits and underscores.
bool isIdentifier(llvm::StringRef name);

/// The words of `name`, joined by underscores. A word is a run of ASCII letters and digits, or the
/// number of a character outside ASCII: "top-k" gives `top_k`, and "été" gives `u00e9_t_u00e9`.
std::string joinWords(llvm::StringRef name);

/// `name` in double quotes, with `\u` escapes for whatever could end or upset a C comment.
std::string quoteForComment(llvm::StringRef name);

/// Hands out each identifier once, and never a keyword that has an underscore.
class IdentifierScope {
public:
  IdentifierScope();

  /// Takes `identifier` if it is free.
  bool tryClaim(llvm::StringRef identifier);

  /// Takes the first that is free of `identifier`, `identifier_2`, `identifier_3` and so on.
  std::string claim(llvm::StringRef identifier);

private:
  /// Each identifier taken, with the last number that was tried after it.
  llvm::StringMap<unsigned> taken;
};

} // namespace ingot
