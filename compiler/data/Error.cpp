// Parts of error messages.
#include "compiler/data/Error.h"

#include "compiler/text/Text.h"

namespace ingot {

llvm::Error atPlace(const llvm::Twine &place, llvm::Error error) {
  return llvm::createStringError(place + ": " + llvm::toString(std::move(error)));
}

std::string listNames(llvm::StringRef plural, llvm::ArrayRef<llvm::StringRef> names) {
  constexpr size_t mostShown = 12;
  if (names.empty())
    return "there are no " + plural.str();
  if (names.size() == 1)
    return "there is only " + quote(names.front());
  size_t beforeLast = std::min(names.size(), mostShown) - 1;
  std::string text = "the " + plural.str() + " are " + quote(names.front());
  for (llvm::StringRef name : names.slice(1, beforeLast - 1))
    text += ", " + quote(name);
  size_t left = names.size() - beforeLast;
  return text + " and " + (left == 1 ? quote(names.back()) : std::to_string(left) + " more");
}

} // namespace ingot
