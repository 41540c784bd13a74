#include "runtime/checkpoints/Files.h"

#include "runtime/support/Error.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace ingot::runtime {

static IngotStatus statusOf(int errorNumber) {
  switch (errorNumber) {
  case ENOENT:
  case ENOTDIR:
    return IngotNotFound;
  case EACCES:
  case EPERM:
  case EROFS:
    return IngotPermissionDenied;
  case EDQUOT:
  case EFBIG:
  case EMFILE:
  case ENFILE:
  case ENOMEM:
  case ENOSPC:
    return IngotResourceExhausted;
  case ELOOP:
  case ENAMETOOLONG:
    return IngotInvalidArgument;
  default:
    return IngotUnavailable;
  }
}

[[noreturn]] static void failWithErrno(std::string_view verb, const std::string &path) {
  int number = errno;
  throw Error(statusOf(number), {"cannot ", verb, " '", path, "': ", std::strerror(number)});
}

static void requireRegularFile(const struct stat &status, const std::string &path) {
  if (!S_ISREG(status.st_mode))
    throw Error(IngotInvalidArgument,
                {"'", path, "' is ", S_ISDIR(status.st_mode) ? "a folder" : "not a regular file"});
}

Descriptor::~Descriptor() {
  if (number >= 0)
    close(number);
}

//===----------------------------------------------------------------------===//
// InputFile
//===----------------------------------------------------------------------===//

// Without O_NONBLOCK, opening a named pipe would wait for a writer.
InputFile::InputFile(const std::string &path)
    : name(path), descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  struct stat status = {};
  if (descriptor.number < 0 || fstat(descriptor.number, &status) != 0)
    failWithErrno("open", name);
  requireRegularFile(status, name);
  byteCount = status.st_size;
}

void InputFile::read(int64_t offset, void *data, int64_t bytes) const {
  for (int64_t done = 0; done < bytes;) {
    ssize_t count =
        pread(descriptor.number, static_cast<char *>(data) + done, bytes - done, offset + done);
    if (count > 0)
      done += count;
    else if (count == 0)
      throw Error(IngotDataLoss, {"'", name, "' ends unexpectedly at byte ", offset + done});
    else if (errno != EINTR)
      failWithErrno("read", name);
  }
}

//===----------------------------------------------------------------------===//
// ReplacementFile
//===----------------------------------------------------------------------===//

static std::string followLinks(const std::string &path) {
  char resolved[PATH_MAX];
  return realpath(path.c_str(), resolved) ? resolved : path;
}

/// With a slash at the end.
static std::string folderOf(const std::string &path) {
  size_t slash = path.rfind('/');
  return slash == std::string::npos ? "./" : path.substr(0, slash + 1);
}

ReplacementFile::ReplacementFile(const std::string &path)
    : name(path), target(followLinks(path)), descriptor(createTemporary()) {}

ReplacementFile::~ReplacementFile() {
  if (!isCommitted)
    unlink(temporary.c_str());
}

int ReplacementFile::createTemporary() {
  struct stat old = {};
  bool replaces = stat(target.c_str(), &old) == 0;
  if (replaces)
    requireRegularFile(old, name);
  mode_t permissions = replaces ? old.st_mode & ACCESSPERMS : DEFFILEMODE;
  for (int attempt = 0;; ++attempt) {
    temporary = join({folderOf(target), ".ingot-", getpid(), "-", attempt, ".tmp"});
    int number = open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, permissions);
    if (number >= 0 && replaces)
      fchmod(number, permissions); // without the umask
    if (number >= 0)
      return number;
    if (errno != EEXIST)
      failWithErrno("write", name);
  }
}

void ReplacementFile::write(const void *data, int64_t bytes) {
  for (int64_t done = 0; done < bytes;) {
    ssize_t count =
        ::write(descriptor.number, static_cast<const char *>(data) + done, bytes - done);
    if (count >= 0)
      done += count;
    else if (errno != EINTR)
      failWithErrno("write", name);
  }
}

void ReplacementFile::commit() {
  std::string folderPath = folderOf(target);
  if (fsync(descriptor.number) != 0 || std::rename(temporary.c_str(), target.c_str()) != 0)
    failWithErrno("write", name);
  isCommitted = true;
  // The new file is in place, so a file system that cannot sync a folder is no reason to fail.
  Descriptor folder(open(folderPath.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (folder.number >= 0)
    fsync(folder.number);
}

} // namespace ingot::runtime
