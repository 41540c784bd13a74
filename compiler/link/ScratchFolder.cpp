// Creates, fills and removes the linker's folder.
#include "compiler/link/ScratchFolder.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <cstdlib>

using namespace llvm;

namespace ingot {

Error cannotWrite(StringRef path, const Twine &cause) {
  return createStringError("cannot write '" + path + "': " + cause);
}

Expected<ScratchFolder> ScratchFolder::createBeside(StringRef destination) {
  SmallString<256> path = sys::path::parent_path(destination);
  sys::path::append(path, ".ingot-XXXXXX");
  if (std::error_code error = sys::fs::make_absolute(path))
    return cannotWrite(destination, error.message());
  // LLVM's createUniqueDirectory would also replace each '%' in the parent's name.
  std::string pattern(path);
  if (!mkdtemp(pattern.data()))
    return cannotWrite(destination, sys::StrError());
  return ScratchFolder(pattern, destination);
}

ScratchFolder::~ScratchFolder() {
  if (!path.empty())
    std::ignore = sys::fs::remove_directories(path);
}

std::string ScratchFolder::pathOf(StringRef name) const { return (path + "/" + name).str(); }

Error ScratchFolder::write(StringRef name, function_ref<void(raw_ostream &)> writeContent) const {
  std::error_code error;
  raw_fd_ostream out(pathOf(name), error);
  if (!error) {
    writeContent(out);
    out.close();
    error = out.error();
    out.clear_error();
  }
  return error ? cannotWrite(destination, error.message()) : Error::success();
}

Error ScratchFolder::moveOut(StringRef name, StringRef target) const {
  if (std::error_code error = sys::fs::rename(pathOf(name), target))
    return cannotWrite(target, error.message());
  return Error::success();
}

} // namespace ingot
