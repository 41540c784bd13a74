#include "compiler/text/Glob.h"

#include "llvm/ADT/SmallVector.h"

using namespace llvm;

namespace ingot {

bool matchesGlob(StringRef glob, StringRef name) {
  SmallVector<StringRef> parts;
  glob.split(parts, '*');
  if (parts.size() == 1)
    return glob == name;
  if (!name.consume_front(parts.front()) || !name.consume_back(parts.back()))
    return false;
  for (StringRef part : ArrayRef(parts).drop_front().drop_back()) {
    size_t start = name.find(part);
    if (start == StringRef::npos)
      return false;
    name = name.drop_front(start + part.size());
  }
  return true;
}

bool matchesGlobs(ArrayRef<StringRef> globs, StringRef name) {
  bool onlyExcludes = !globs.empty();
  bool isIncluded = false;
  for (StringRef glob : globs) {
    if (!glob.consume_front("!")) {
      onlyExcludes = false;
      isIncluded |= matchesGlob(glob, name);
    } else if (matchesGlob(glob, name)) {
      return false;
    }
  }
  return isIncluded || onlyExcludes;
}

} // namespace ingot
