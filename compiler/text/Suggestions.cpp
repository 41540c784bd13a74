#include "compiler/text/Suggestions.h"

#include "compiler/text/Text.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace ingot {

static std::string simplify(StringRef name) {
  std::string simplified = name.lower();
  std::erase(simplified, '_');
  return simplified;
}

static bool differsBySwappedNeighbours(StringRef left, StringRef right) {
  if (left.size() != right.size())
    return false;
  size_t first = std::mismatch(left.begin(), left.end(), right.begin()).first - left.begin();
  return first + 1 < left.size() && left[first] == right[first + 1] &&
         left[first + 1] == right[first] && left.substr(first + 2) == right.substr(first + 2);
}

NearestName::NearestName(StringRef name)
    : simplifiedName(simplify(name)), distance((simplifiedName.size() + 1) / 3) {}

void NearestName::consider(StringRef candidate) {
  // Comparing costs the product of the lengths.
  constexpr size_t longestCompared = 256;
  if (candidate.size() > longestCompared || simplifiedName.size() > longestCompared)
    return;

  std::string simplified = simplify(candidate);
  unsigned edits = differsBySwappedNeighbours(simplifiedName, simplified)
                       ? 1
                       : StringRef(simplifiedName).edit_distance(simplified, true, distance + 1);
  if (edits > distance || (edits == distance && nearest && *nearest <= candidate))
    return;
  nearest = candidate.str();
  distance = edits;
}

std::string NearestName::hint() const {
  return nearest ? "; did you mean " + quote(*nearest) + "?" : "";
}

} // namespace ingot
