// How the front end stops at a mistake in the user's program.
#pragma once

#include "compiler/text/Text.h"

#include "llvm/Support/FormatVariadic.h"

#include <exception>
#include <optional>
#include <vector>

namespace ingot {

/// A place in a program file, or one that a `loc` names. Line 0 is the whole file.
struct Place {
  /// A program file's name is relative to the folder of the main one.
  llvm::StringRef file;
  TextPosition position;
};

/// Thrown while reading and building, and made a diagnostic where the front end ends.
class ProgramError : public std::exception {
public:
  struct Note {
    Place place;
    std::string message;
  };

  /// An op leaves the place out, and the builder adds that of its node.
  explicit ProgramError(std::string message, std::optional<Place> place = std::nullopt)
      : message(std::move(message)), place(place) {}

  /// Points at another place that is involved.
  ProgramError withNote(Place other, std::string text) && {
    notes.push_back({other, std::move(text)});
    return std::move(*this);
  }

  const char *what() const noexcept override { return message.c_str(); }

  std::string message;
  std::optional<Place> place;
  std::vector<Note> notes;
};

/// Throws a ProgramError about the node being built. The format is `llvm::formatv`'s.
template <typename... Arguments>
[[noreturn]] void fail(const char *format, Arguments &&...arguments) {
  throw ProgramError(llvm::formatv(format, std::forward<Arguments>(arguments)...));
}

template <typename... Arguments>
[[noreturn]] void failAt(Place place, const char *format, Arguments &&...arguments) {
  throw ProgramError(llvm::formatv(format, std::forward<Arguments>(arguments)...), place);
}

} // namespace ingot
