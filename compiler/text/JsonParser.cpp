// A recursive-descent JSON parser. The common libraries keep neither positions nor number text.

#include "compiler/text/Json.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FormatVariadic.h"

#include <vector>

using namespace llvm;

namespace ingot {
namespace {

using Kind = JsonValue::Kind;

class Parser {
public:
  Parser(StringRef text, BumpPtrAllocator &storage) : rest(text), storage(storage) {}

  Expected<JsonValue> parseDocument();

private:
  Expected<JsonValue> parseValue(unsigned depth);
  Expected<JsonValue> parseArray(unsigned depth);
  Expected<JsonValue> parseObject(unsigned depth);
  Expected<JsonMember> parseMember(unsigned depth);
  Expected<JsonValue> parseWord();
  Expected<StringRef> parseString();
  Error parseEscape(std::string &content);
  Error parseUnicodeEscape(std::string &content);
  std::optional<unsigned> consumeCodeUnit();

  /// Parses a bracket, items between commas, and `closer`.
  Error parseItems(char closer, function_ref<Error()> parseItem);
  Error skipSpaceAndComments();
  void advance(size_t bytes);

  Error fail(const Twine &cause) const { return make_error<TextError>(position, cause); }
  Error expected(const Twine &what) const;

  StringRef rest;
  TextPosition position;
  BumpPtrAllocator &storage;
  /// The elements of all the arrays that are still open.
  std::vector<JsonValue> pendingElements;
};

bool isWordCharacter(char character) {
  return isAlnum(character) || StringRef("+-._").contains(character);
}

bool consumeDigits(StringRef &text) {
  size_t count = text.take_while(isDigit).size();
  text = text.drop_front(count);
  return count > 0;
}

bool isJsonNumber(StringRef text) {
  if (text == "NaN")
    return true;
  text.consume_front("-");
  if (text == "Infinity")
    return true;
  if (!text.consume_front("0") && !consumeDigits(text))
    return false;
  if (text.consume_front(".") && !consumeDigits(text))
    return false;
  if (!text.consume_front_insensitive("e"))
    return text.empty();
  if (!text.consume_front("+"))
    text.consume_front("-");
  return consumeDigits(text) && text.empty();
}

/// What to write in place of a word that is not JSON.
StringRef adviceFor(StringRef word) {
  if (word.equals_insensitive("true") || word.equals_insensitive("false"))
    return "JSON writes true and false in lower case";
  if (word == "None" || word.equals_insensitive("null"))
    return "JSON writes null";
  StringRef magnitude = word.ltrim("+-");
  if (magnitude.equals_insensitive("nan") || magnitude.equals_insensitive("inf") ||
      magnitude.equals_insensitive("infinity"))
    return "write NaN, Infinity or -Infinity";
  if (magnitude.empty() || isDigit(magnitude.front()) || magnitude.front() == '.')
    return "a number is written like 0, -12, 0.5 or 1e-3";
  return "a string needs double quotes";
}

} // namespace

void Parser::advance(size_t bytes) {
  for (size_t index = 0; index < bytes; ++index) {
    char character = rest[index];
    if (character == '\n' || (character == '\r' && !rest.substr(index).starts_with("\r\n")))
      position = {position.line + 1, 1};
    else if (!isContinuationByte(character))
      ++position.column;
  }
  rest = rest.drop_front(bytes);
}

Error Parser::expected(const Twine &what) const {
  if (rest.empty())
    return fail("expected " + what + ", but the text ends here");
  StringRef found = rest.take_while(isWordCharacter);
  if (found.empty())
    found = rest.take_front(getNumBytesForUTF8(rest.front()));

  StringRef advice;
  if (found == "'" || found == "\u2018" || found == "\u201C" || found == "\u201D")
    advice = "; a string needs plain double quotes";
  else if (found == "#")
    advice = "; a comment starts with //";
  else if (found == "\u00A0")
    advice = ", a no-break space";
  else if (found.front() == '\0')
    advice = "; UTF-16 needs a byte order mark";
  return fail("expected " + what + ", but found " + quote(found) + advice);
}

Error Parser::skipSpaceAndComments() {
  while (!rest.empty()) {
    char next = rest.front();
    if (next == ' ' || next == '\n' || next == '\r' || next == '\t') {
      advance(1);
    } else if (rest.starts_with("//")) {
      advance(std::min(rest.find_first_of("\r\n"), rest.size()));
    } else if (rest.starts_with("/*")) {
      size_t end = rest.find("*/", 2);
      if (end == StringRef::npos)
        return fail("this comment is never closed");
      advance(end + 2);
    } else {
      break;
    }
  }
  return Error::success();
}

Expected<JsonValue> Parser::parseDocument() {
  Expected<JsonValue> value = parseValue(0);
  if (!value)
    return value;
  if (Error error = skipSpaceAndComments())
    return error;
  if (!rest.empty())
    return expected("the end of the text");
  return value;
}

Expected<JsonValue> Parser::parseValue(unsigned depth) {
  if (Error error = skipSpaceAndComments())
    return error;
  if (rest.starts_with('[') || rest.starts_with('{')) {
    if (depth == maximumJsonDepth)
      return fail(formatv("lists and objects nest more than {0} deep here", maximumJsonDepth));
    return rest.starts_with('[') ? parseArray(depth + 1) : parseObject(depth + 1);
  }
  if (!rest.starts_with('"'))
    return parseWord();

  TextPosition start = position;
  Expected<StringRef> content = parseString();
  if (!content)
    return content.takeError();
  return JsonValue(Kind::String, *content, start);
}

Error Parser::parseItems(char closer, function_ref<Error()> parseItem) {
  TextPosition opening = position;
  char opener = rest.front();
  advance(1);
  if (Error error = skipSpaceAndComments())
    return error;

  while (!rest.starts_with(closer)) {
    if (rest.empty())
      return make_error<TextError>(opening, formatv("this '{0}' is never closed", opener));
    if (Error error = parseItem())
      return error;
    if (Error error = skipSpaceAndComments())
      return error;
    if (rest.empty() || rest.starts_with(closer))
      continue;
    if (!rest.starts_with(','))
      return expected(formatv("',' or '{0}'", closer));

    TextPosition comma = position;
    advance(1);
    if (Error error = skipSpaceAndComments())
      return error;
    if (rest.starts_with(closer))
      return make_error<TextError>(comma, formatv("remove the comma before '{0}'", closer));
  }
  advance(1);
  return Error::success();
}

Expected<JsonValue> Parser::parseArray(unsigned depth) {
  TextPosition start = position;
  size_t first = pendingElements.size();
  Error error = parseItems(']', [&]() -> Error {
    Expected<JsonValue> element = parseValue(depth);
    if (element)
      pendingElements.push_back(*element);
    return element.takeError();
  });
  if (error)
    return error;
  ArrayRef<JsonValue> elements = ArrayRef(pendingElements).drop_front(first).copy(storage);
  pendingElements.resize(first);
  return JsonValue(elements, start);
}

Expected<JsonValue> Parser::parseObject(unsigned depth) {
  TextPosition start = position;
  SmallVector<JsonMember> members;
  SmallDenseMap<StringRef, uint32_t, 8> lineOfKey;
  Error error = parseItems('}', [&]() -> Error {
    Expected<JsonMember> member = parseMember(depth);
    if (!member)
      return member.takeError();
    auto [earlier, isNew] = lineOfKey.try_emplace(member->key, member->keyPosition.line);
    if (!isNew)
      return make_error<TextError>(member->keyPosition,
                                   formatv("the key {0} is repeated; the first is on line {1}",
                                           quote(member->key), earlier->second));
    members.push_back(*member);
    return Error::success();
  });
  if (error)
    return error;
  return JsonValue(ArrayRef(members).copy(storage), start);
}

Expected<JsonMember> Parser::parseMember(unsigned depth) {
  TextPosition keyPosition = position;
  if (!rest.starts_with('"'))
    return expected("a key in double quotes");
  Expected<StringRef> key = parseString();
  if (!key)
    return key.takeError();
  if (Error error = skipSpaceAndComments())
    return error;
  if (!rest.starts_with(':'))
    return expected("':' after the key " + quote(*key));
  advance(1);
  Expected<JsonValue> value = parseValue(depth);
  if (!value)
    return value.takeError();
  return JsonMember{*key, keyPosition, *value};
}

Expected<JsonValue> Parser::parseWord() {
  StringRef word = rest.take_while(isWordCharacter);
  if (word.empty())
    return expected("a value");

  Kind kind = Kind::Number;
  if (word == "null")
    kind = Kind::Null;
  else if (word == "true" || word == "false")
    kind = Kind::Bool;
  else if (!isJsonNumber(word))
    return fail(quote(word) + " is not a JSON value; " + adviceFor(word));
  JsonValue value(kind, word, position);
  advance(word.size());
  return value;
}

Expected<StringRef> Parser::parseString() {
  auto isSpecial = [](unsigned char byte) { return byte == '"' || byte == '\\' || byte < ' '; };
  TextPosition start = position;
  advance(1);

  // Stays empty unless there is an escape, so that most strings are not copied.
  std::string content;
  while (true) {
    StringRef plain = rest.take_until(isSpecial);
    advance(plain.size());
    if (rest.starts_with('"')) {
      advance(1);
      return content.empty() ? plain : StringRef(content.append(plain)).copy(storage);
    }
    if (rest.empty() || rest.starts_with('\n') || rest.starts_with('\r'))
      return make_error<TextError>(start, "this string is not closed on its line");
    if (!rest.starts_with('\\'))
      return fail("a control character in a string must be escaped, like \\t");
    content += plain;
    if (Error error = parseEscape(content))
      return error;
  }
}

Error Parser::parseEscape(std::string &content) {
  if (rest.starts_with("\\u"))
    return parseUnicodeEscape(content);
  constexpr StringLiteral letters = "\"\\/bfnrt";
  constexpr StringLiteral meanings = "\"\\/\b\f\n\r\t";
  size_t index = rest.size() > 1 ? letters.find(rest[1]) : StringRef::npos;
  if (index == StringRef::npos)
    return fail("this is not an escape; write \\\\ for a backslash");
  content += meanings[index];
  advance(2);
  return Error::success();
}

std::optional<unsigned> Parser::consumeCodeUnit() {
  constexpr size_t length = StringLiteral("\\u0000").size();
  unsigned unit = 0;
  if (rest.size() < length || !rest.starts_with("\\u") ||
      rest.slice(2, length).getAsInteger(16, unit))
    return std::nullopt;
  advance(length);
  return unit;
}

Error Parser::parseUnicodeEscape(std::string &content) {
  TextPosition start = position;
  std::optional<unsigned> first = consumeCodeUnit();
  if (!first)
    return fail("\\u needs four hexadecimal digits; write \\\\ for a backslash");

  SmallVector<UTF16, 2> units = {static_cast<UTF16>(*first)};
  bool startsPair = *first >= 0xD800 && *first < 0xDC00;
  if (std::optional<unsigned> second = startsPair ? consumeCodeUnit() : std::nullopt)
    units.push_back(*second);

  std::array<UTF8, UNI_MAX_UTF8_BYTES_PER_CODE_POINT> bytes;
  const UTF16 *source = units.begin();
  UTF8 *end = bytes.data();
  if (ConvertUTF16toUTF8(&source, units.end(), &end, end + bytes.size(), strictConversion) !=
      conversionOK)
    return make_error<TextError>(start, "this escape is only half of a character");
  content.append(bytes.data(), end);
  return Error::success();
}

Expected<JsonDocument> JsonDocument::parse(StringRef text) {
  if (text.size() > UINT32_MAX)
    return make_error<TextError>(TextPosition(), "JSON text must be smaller than 4 GiB");
  JsonDocument document;
  if (Error error = Parser(text, document.storage).parseDocument().moveInto(document.rootValue))
    return error;
  return document;
}

} // namespace ingot
