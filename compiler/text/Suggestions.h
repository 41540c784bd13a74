// Finds what a misspelt name was meant to be.
#pragma once

#include "llvm/ADT/StringRef.h"

#include <optional>
#include <string>

namespace ingot {

/// Keeps the candidate that is nearest to a name, if any is near enough to be a likely slip. Letter
/// case and underscores count least. A tie goes to the alphabetically first, so the order of the
/// candidates does not matter.
class NearestName {
public:
  explicit NearestName(llvm::StringRef name);

  void consider(llvm::StringRef candidate);

  template <typename Range>
  void considerAll(const Range &candidates) {
    for (const auto &candidate : candidates)
      consider(candidate);
  }

  const std::optional<std::string> &get() const { return nearest; }

  /// "; did you mean 'x'?" to end a message with, or nothing.
  std::string hint() const;

private:
  std::string simplifiedName;
  std::optional<std::string> nearest;
  /// That of `nearest`, or the largest that would be accepted.
  unsigned distance;
};

/// "; did you mean 'x'?" to end a message with, or nothing.
template <typename Range>
std::string didYouMean(llvm::StringRef name, const Range &candidates) {
  NearestName nearest(name);
  nearest.considerAll(candidates);
  return nearest.hint();
}

} // namespace ingot
