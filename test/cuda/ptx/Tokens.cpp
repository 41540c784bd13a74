// The lexical level of PTX.
#include "test/cuda/ptx/Tokens.h"

#include "test/cuda/ptx/Errors.h"

#include <algorithm>
#include <bit>
#include <charconv>

namespace ingot::ptx {
namespace {

bool isDigit(char c) { return c >= '0' && c <= '9'; }

bool isNameCharacter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || isDigit(c) || c == '_' || c == '$' ||
         c == '%';
}

/// Whether `word` is a decimal float up to the `e` of its exponent.
bool awaitsExponent(std::string_view word) {
  return isDigit(word[0]) && (word.back() == 'e' || word.back() == 'E') &&
         word.find_first_not_of("0123456789.") == word.size() - 1;
}

/// A directive ends at the next dot, while an opcode keeps its modifiers.
size_t wordLength(std::string_view text) {
  bool isDirective = text[0] == '.';
  size_t length = 1;
  while (length < text.size()) {
    char c = text[length];
    if (isNameCharacter(c) || (c == '.' && !isDirective) ||
        ((c == '-' || c == '+') && awaitsExponent(text.substr(0, length))))
      ++length;
    else if (text.substr(length).starts_with("::"))
      length += 2;
    else
      break;
  }
  return length;
}

size_t lengthThrough(std::string_view text, std::string_view closer, uint32_t line) {
  size_t end = text.find(closer, closer.size());
  if (end == std::string_view::npos)
    throw SyntaxError{line, "missing " + quoted(closer)};
  return end + closer.size();
}

template <class Number, class... Base>
bool parseAll(std::string_view text, Number &number, Base... base) {
  const char *end = text.data() + text.size();
  std::from_chars_result result = std::from_chars(text.begin(), end, number, base...);
  return result.ec == std::errc() && result.ptr == end;
}

std::optional<Literal> parseLiteral(std::string_view text) {
  if (text.ends_with('U'))
    text.remove_suffix(1);
  Literal literal;
  int base = text.starts_with('0') ? 8 : 10;
  char prefix = text.size() > 2 && text[0] == '0' ? static_cast<char>(text[1] | 0x20) : '\0';
  if (prefix == 'x' || prefix == 'f' || prefix == 'd' || prefix == 'b') {
    base = prefix == 'b' ? 2 : 16;
    if (prefix == 'f' || prefix == 'd')
      literal.kind = prefix == 'f' ? Literal::Single : Literal::Double;
    text.remove_prefix(2);
  } else if (text.find_first_of(".eE") != std::string_view::npos) {
    double number = 0;
    if (!parseAll(text, number))
      return std::nullopt;
    return Literal{Literal::Double, std::bit_cast<uint64_t>(number)};
  }
  if (!parseAll(text, literal.bits, base))
    return std::nullopt;
  return literal;
}

} // namespace

std::string quoted(std::string_view text) { return "'" + std::string(text) + "'"; }

std::vector<Token> tokenize(std::string_view text) {
  std::vector<Token> tokens;
  tokens.reserve(text.size() / 4);
  uint32_t line = 1;
  while (!text.empty()) {
    char first = text[0];
    size_t length = 1;
    if (first == '\n') {
      ++line;
    } else if (text.starts_with("//")) {
      length = std::min(text.find('\n'), text.size());
    } else if (text.starts_with("/*")) {
      length = lengthThrough(text, "*/", line);
      line += std::ranges::count(text.substr(0, length), '\n');
    } else if (first != ' ' && first != '\t' && first != '\r') {
      if (first == '"')
        length = lengthThrough(text, "\"", line);
      else if (first == '.' || isNameCharacter(first))
        length = wordLength(text);
      tokens.push_back({text.substr(0, length), line});
    }
    text.remove_prefix(length);
  }
  return tokens;
}

uint64_t Literal::bitsAs(Type type) const {
  if (kind == Double && type.bytes == 4)
    return std::bit_cast<uint32_t>(static_cast<float>(std::bit_cast<double>(bits)));
  if (kind == Single && type == f64)
    return std::bit_cast<uint64_t>(double{std::bit_cast<float>(static_cast<uint32_t>(bits))});
  return bits;
}

std::string_view TokenReader::peek(size_t ahead) const {
  return position + ahead < tokens.size() ? tokens[position + ahead].text : std::string_view();
}

uint32_t TokenReader::line() const {
  return tokens.empty() ? 1 : tokens[std::min(position, tokens.size() - 1)].line;
}

std::string_view TokenReader::next() {
  if (atEnd())
    fail("the text ends too early");
  return tokens[position++].text;
}

bool TokenReader::accept(std::string_view text) {
  if (peek() != text)
    return false;
  ++position;
  return true;
}

void TokenReader::expect(std::string_view text) {
  if (!accept(text))
    fail("expected " + quoted(text) + ", found " + quoted(peek()));
}

std::string_view TokenReader::name() {
  if (atEnd() || !isNameCharacter(peek()[0]) || atLiteral())
    fail("expected a name, found " + quoted(peek()));
  return next();
}

bool TokenReader::atLiteral() const { return !atEnd() && (isDigit(peek()[0]) || peek() == "-"); }

Literal TokenReader::literal() {
  bool isNegative = accept("-");
  std::optional<Literal> literal = parseLiteral(peek());
  if (!literal)
    fail("expected a number, found " + quoted(peek()));
  next();
  if (isNegative && literal->kind == Literal::Integer)
    literal->bits = -literal->bits;
  else if (isNegative)
    literal->bits ^= uint64_t{1} << (literal->kind == Literal::Single ? 31 : 63);
  return *literal;
}

uint32_t TokenReader::count() {
  Literal number = literal();
  if (number.kind != Literal::Integer || number.bits > uint64_t{1} << 31)
    fail("expected an integer from 0 to 2^31");
  return number.bits;
}

std::span<const Token> TokenReader::block() {
  expect("{");
  size_t start = position;
  for (size_t depth = 1; depth != 0;) {
    std::string_view text = next();
    depth += text == "{";
    depth -= text == "}";
  }
  return tokens.subspan(start, position - 1 - start);
}

void TokenReader::skipLine() {
  uint32_t current = line();
  while (!atEnd() && line() == current)
    ++position;
}

void TokenReader::skipStatement() {
  while (!accept(";"))
    next();
}

void TokenReader::fail(const std::string &message) const { throw SyntaxError{line(), message}; }

} // namespace ingot::ptx
