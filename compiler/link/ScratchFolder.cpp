// Creates, fills and removes the linker's folder.
#include "compiler/link/ScratchFolder.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <cstdlib>
#include <fcntl.h>
#include <unistd.h>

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
  int descriptor = mkdtemp(pattern.data()) ? open(pattern.c_str(), O_PATH | O_CLOEXEC) : -1;
  if (descriptor < 0)
    return cannotWrite(destination, sys::StrError());
  return ScratchFolder(pattern, destination, descriptor);
}

ScratchFolder::~ScratchFolder() {
  if (descriptor < 0)
    return;
  close(descriptor);
  std::ignore = sys::fs::remove_directories(path);
}

std::string ScratchFolder::pathOf(StringRef name) const { return (path + "/" + name).str(); }

std::string ScratchFolder::pathWithoutPercentOf(StringRef name) const {
  if (!StringRef(path).contains('%'))
    return pathOf(name);
  return ("/proc/self/fd/" + Twine(descriptor) + "/" + name).str();
}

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
