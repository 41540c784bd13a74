// A place for the linker's files, which goes away with all that is left in it.
#pragma once

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/raw_ostream.h"

#include <string>
#include <utility>

namespace ingot {

class ScratchFolder {
public:
  /// Makes a hidden folder beside `destination`, so that a file can move there by renaming. Errors
  /// name `destination`, as the user knows nothing of the folder.
  static llvm::Expected<ScratchFolder> createBeside(llvm::StringRef destination);

  ScratchFolder(ScratchFolder &&other) noexcept
      : path(std::move(other.path)), destination(std::move(other.destination)),
        descriptor(std::exchange(other.descriptor, -1)) {}
  ~ScratchFolder();

  /// An absolute path, which no tool takes for an option.
  std::string pathOf(llvm::StringRef name) const;

  /// For lld's output, whose path it takes for a pattern in which '%' stands for a random digit.
  std::string pathWithoutPercentOf(llvm::StringRef name) const;

  llvm::Error write(llvm::StringRef name,
                    llvm::function_ref<void(llvm::raw_ostream &)> writeContent) const;

  /// Replaces `target` in one step. A process that has the old file open or loaded keeps it.
  llvm::Error moveOut(llvm::StringRef name, llvm::StringRef target) const;

private:
  ScratchFolder(llvm::StringRef path, llvm::StringRef destination, int descriptor)
      : path(path), destination(destination), descriptor(descriptor) {}

  std::string path;
  std::string destination;
  /// Of the folder itself, or -1 once moved from.
  int descriptor;
};

/// "cannot write 'PATH': CAUSE".
llvm::Error cannotWrite(llvm::StringRef path, const llvm::Twine &cause);

} // namespace ingot
