#include "runtime/support/Json.h"

#include "runtime/support/Error.h"

#include <algorithm>
#include <charconv>
#include <set>

namespace ingot::runtime {
namespace {

void appendUtf8(std::string &text, uint32_t codePoint) {
  if (codePoint < 0x80) {
    text += static_cast<char>(codePoint);
    return;
  }
  int trailing = codePoint < 0x800 ? 1 : codePoint < 0x10000 ? 2 : 3;
  uint32_t marker = 0xFF80U >> trailing;
  text += static_cast<char>(marker | codePoint >> (6 * trailing));
  while (trailing-- > 0)
    text += static_cast<char>(0x80 | (codePoint >> (6 * trailing) & 0x3F));
}

class Parser {
public:
  Parser(std::string_view text, std::string_view subject) : text(text), subject(subject) {}

  Json parseDocument() {
    Json value = parseValue(0);
    skipSpace();
    if (position != text.size())
      fail("unexpected text after the value");
    return value;
  }

private:
  [[noreturn]] void fail(std::string_view problem) const {
    throw Error(IngotInvalidArgument, {subject, ": ", problem, " at byte ", position});
  }

  char peek() const { return position < text.size() ? text[position] : '\0'; }

  bool accept(std::string_view word) {
    if (!text.substr(position).starts_with(word))
      return false;
    position += word.size();
    return true;
  }

  void skipSpace() {
    position = std::min(text.find_first_not_of(" \t\r\n", position), text.size());
  }

  bool acceptToken(std::string_view token) {
    skipSpace();
    return accept(token);
  }

  void expectToken(std::string_view token) {
    if (!acceptToken(token))
      fail(join({"expected '", token, "'"}));
  }

  Json parseValue(int depth) {
    if (depth > Json::depthLimit)
      fail("nested too deeply");
    if (acceptToken("{"))
      return parseObject(depth);
    if (accept("["))
      return parseArray(depth);
    if (accept("null"))
      return {Json::Kind::Null};
    if (accept("false"))
      return {Json::Kind::False};
    if (accept("true"))
      return {Json::Kind::True};
    if (peek() == '"')
      return {.kind = Json::Kind::String, .text = parseString()};
    return {.kind = Json::Kind::Number, .text = parseNumber()};
  }

  Json parseArray(int depth) {
    Json array{Json::Kind::Array};
    if (acceptToken("]"))
      return array;
    do {
      array.children.push_back(parseValue(depth + 1));
    } while (acceptToken(","));
    expectToken("]");
    return array;
  }

  Json parseObject(int depth) {
    Json object{Json::Kind::Object};
    if (acceptToken("}"))
      return object;
    std::set<std::string> keys;
    do {
      std::string key = parseString();
      if (!keys.insert(key).second)
        fail(join({"repeated key '", key, "'"}));
      expectToken(":");
      object.children.push_back(parseValue(depth + 1));
      object.children.back().key = std::move(key);
    } while (acceptToken(","));
    expectToken("}");
    return object;
  }

  std::string parseNumber() {
    size_t start = position;
    accept("-");
    if (!accept("0"))
      skipDigits("expected a JSON value");
    if (accept("."))
      skipDigits("expected a digit");
    if (accept("e") || accept("E")) {
      if (!accept("+"))
        accept("-");
      skipDigits("expected a digit");
    }
    return std::string(text.substr(start, position - start));
  }

  void skipDigits(std::string_view problemIfNone) {
    size_t start = position;
    while (peek() >= '0' && peek() <= '9')
      ++position;
    if (position == start)
      fail(problemIfNone);
  }

  std::string parseString() {
    expectToken("\"");
    std::string value;
    while (!accept("\"")) {
      if (static_cast<unsigned char>(peek()) < ' ')
        fail("unfinished string");
      if (accept("\\u"))
        appendUtf8(value, parseCodePoint());
      else if (accept("\\"))
        value += parseEscapeLetter();
      else
        value += text[position++];
    }
    return value;
  }

  char parseEscapeLetter() {
    constexpr std::string_view letters = "\"\\/bfnrt";
    constexpr std::string_view meanings = "\"\\/\b\f\n\r\t";
    size_t index = letters.find(peek());
    if (index == std::string_view::npos)
      fail("unknown escape");
    ++position;
    return meanings[index];
  }

  uint32_t parseCodePoint() {
    uint32_t high = parseCodeUnit();
    if (high < 0xD800 || high > 0xDFFF)
      return high;
    uint32_t low = high < 0xDC00 && accept("\\u") ? parseCodeUnit() : 0;
    if (low < 0xDC00 || low > 0xDFFF)
      fail("unpaired surrogate");
    return 0x10000 + ((high - 0xD800) << 10) + (low - 0xDC00);
  }

  uint32_t parseCodeUnit() {
    std::string_view digits = text.substr(position, 4);
    uint32_t unit = 0;
    if (std::from_chars(digits.begin(), digits.end(), unit, 16).ptr - digits.begin() != 4)
      fail("expected four hexadecimal digits");
    position += 4;
    return unit;
  }

  std::string_view text;
  std::string_view subject;
  size_t position = 0;
};

template <typename Integer>
std::optional<Integer> parseInteger(std::string_view digits) {
  Integer value = 0;
  if (std::from_chars(digits.begin(), digits.end(), value).ec != std::errc())
    return std::nullopt;
  return value;
}

/// Rewrites "1.5e3" as "1500". Gives "" for a fraction, and for an exponent beyond all integers.
std::string plainDigits(std::string_view number) {
  constexpr int64_t exponentLimit = 400;
  int64_t exponent = 0;
  if (size_t mark = number.find_first_of("eE"); mark != std::string_view::npos) {
    size_t start = mark + (number[mark + 1] == '+' ? 2 : 1);
    exponent = parseInteger<int32_t>(number.substr(start)).value_or(exponentLimit);
    number = number.substr(0, mark);
  }
  std::string digits(number);
  if (size_t point = digits.find('.'); point != std::string::npos) {
    digits.erase(point, 1);
    exponent -= static_cast<int64_t>(digits.size() - point);
  }
  if (digits.find_first_not_of("-0") == std::string::npos)
    return "0";
  for (; exponent < 0 && digits.back() == '0'; ++exponent)
    digits.pop_back();
  if (exponent < 0 || exponent >= exponentLimit)
    return "";
  return digits.append(exponent, '0');
}

} // namespace

Json Json::parse(std::string_view text, std::string_view subject) {
  return Parser(text, subject).parseDocument();
}

const Json &Json::operator[](std::string_view name) const {
  static const Json null;
  auto member = std::ranges::find(children, name, &Json::key);
  return member == children.end() ? null : *member;
}

std::optional<int64_t> Json::asSigned() const {
  return kind == Kind::Number ? parseInteger<int64_t>(plainDigits(text)) : std::nullopt;
}

std::optional<uint64_t> Json::asUnsigned() const {
  return kind == Kind::Number ? parseInteger<uint64_t>(plainDigits(text)) : std::nullopt;
}

} // namespace ingot::runtime
