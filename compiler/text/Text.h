// Text as people save it: its encodings, its lines, and errors that point into it.
#pragma once

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <cstdint>
#include <string>

namespace ingot {

/// Both count from 1. A column counts characters, not bytes.
struct TextPosition {
  uint32_t line = 1;
  uint32_t column = 1;
};

/// Logs itself as "line 3, column 7: ...".
class TextError : public llvm::ErrorInfo<TextError> {
public:
  static char ID;

  TextError(TextPosition position, const llvm::Twine &cause)
      : position(position), cause(cause.str()) {}

  void log(llvm::raw_ostream &out) const override;
  std::error_code convertToErrorCode() const override { return llvm::inconvertibleErrorCode(); }

  TextPosition position;
  std::string cause;
};

/// Takes UTF-8 with or without a byte order mark, or UTF-16 with one, and gives valid UTF-8 without
/// a mark. Fails with a TextError.
llvm::Expected<std::string> decodeText(llvm::StringRef bytes);

/// That line without its end, which is "\n", "\r\n" or "\r". Empty if there is no such line.
llvm::StringRef lineOf(llvm::StringRef text, uint32_t line);

/// Where a character that followed `text` would stand.
TextPosition positionAfter(llvm::StringRef text);

/// Whether `byte` continues a UTF-8 character.
inline bool isContinuationByte(char byte) { return (byte & 0xC0) == 0x80; }

/// `text` in single quotes for a message, with control characters escaped, and shortened if long.
std::string quote(llvm::StringRef text);

/// "1 input", "2 inputs".
std::string counted(size_t count, llvm::StringRef noun);

/// `text` with spaces for its control characters, which a terminal would take for commands.
std::string makePrintable(llvm::StringRef text);

/// Shows a line, or of a long one the part around the column, and below it points at that.
void printSourceLine(llvm::StringRef text, TextPosition position, llvm::raw_ostream &out);

/// Whether a file is the small stand-in that Git leaves when it has not fetched the real content.
bool isGitLfsPointer(llvm::StringRef bytes);

/// What to tell the user about such a file.
inline constexpr llvm::StringLiteral gitLfsPointerMessage =
    "this file is a Git LFS pointer, not the content itself; fetch that with 'git lfs pull'";

} // namespace ingot
