// Splits PTX text into tokens, and reads them in order.
#pragma once

#include "test/cuda/ptx/Type.h"

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ingot::ptx {

/// A name or an opcode with its modifiers, a directive, a number, a string or a punctuation mark.
struct Token {
  std::string_view text;
  uint32_t line;
};

std::vector<Token> tokenize(std::string_view text);

struct Literal {
  enum Kind : uint8_t { Integer, Single, Double };

  Kind kind = Integer;
  uint64_t bits = 0;

  uint64_t bitsAs(Type type) const;
};

class TokenReader {
public:
  explicit TokenReader(std::span<const Token> tokens) : tokens(tokens) {}

  bool atEnd() const { return position == tokens.size(); }
  /// Empty past the end.
  std::string_view peek(size_t ahead = 0) const;
  uint32_t line() const;

  std::string_view next();
  bool accept(std::string_view text);
  void expect(std::string_view text);
  std::string_view name();
  bool atLiteral() const;
  Literal literal();
  /// An integer from 0 to 2^31.
  uint32_t count();
  /// The tokens between the `{` that comes next and its `}`.
  std::span<const Token> block();
  void skipLine();
  void skipStatement();

  [[noreturn]] void fail(const std::string &message) const;

private:
  std::span<const Token> tokens;
  size_t position = 0;
};

std::string quoted(std::string_view text);

} // namespace ingot::ptx
