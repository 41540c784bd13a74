// How the runtime fails. Inside, it throws an Error; `guard` turns that into a status and a message
// wherever control goes back to generated code or to the library's caller.
#pragma once

#include "runtime/Interface.h"

#include <concepts>
#include <exception>
#include <initializer_list>
#include <string>
#include <string_view>

namespace ingot::runtime {

/// Text or an integer, as a part of a message.
struct Piece {
  Piece(const char *text) : text(text) {}
  Piece(std::string_view text) : text(text) {}
  Piece(const std::string &text) : text(text) {}
  Piece(std::integral auto number) : number(static_cast<int64_t>(number)), isNumber(true) {}

  std::string_view text;
  int64_t number = 0;
  bool isNumber = false;
};

std::string join(std::initializer_list<Piece> pieces);

class Error : public std::exception {
public:
  Error(IngotStatus status, std::initializer_list<Piece> pieces);
  const char *what() const noexcept override;

  IngotStatus status;

private:
  std::string message;
};

/// Text of bounded length. It never allocates, so it can report that memory ran out, and it has no
/// destructor, so a thread-local one does not keep the library from being unloaded.
class Message {
public:
  void assign(std::string_view text) noexcept;
  /// Drops the characters that do not fit.
  void append(std::string_view text) noexcept;
  const char *text() const { return characters; }

private:
  static constexpr size_t capacity = 8191;
  char characters[capacity + 1] = {};
  size_t size = 0;
};

/// Puts the exception's text into `message`, and returns its status.
IngotStatus explain(const std::exception &exception, Message &message) noexcept;

/// Runs `body`, which returns a status or nothing.
template <typename Body>
[[nodiscard]] IngotStatus guard(Message &message, Body body) noexcept {
  try {
    if constexpr (std::is_void_v<decltype(body())>) {
      body();
      return IngotOk;
    } else {
      return body();
    }
  } catch (const std::exception &exception) {
    return explain(exception, message);
  }
}

} // namespace ingot::runtime
