#include "compiler/text/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/FormatVariadic.h"

#include <vector>

using namespace llvm;

namespace ingot {

char TextError::ID = 0;

void TextError::log(raw_ostream &out) const {
  out << "line " << position.line << ", column " << position.column << ": " << cause;
}

/// Removes the first line and its end from `text`, and returns the line.
static StringRef takeLine(StringRef &text) {
  StringRef line = text.take_front(text.find_first_of("\r\n"));
  text = text.drop_front(line.size());
  text.consume_front("\r");
  text.consume_front("\n");
  return line;
}

StringRef lineOf(StringRef text, uint32_t line) {
  for (uint32_t number = 1; number < line && !text.empty(); ++number)
    takeLine(text);
  return takeLine(text);
}

TextPosition positionAfter(StringRef text) {
  TextPosition position;
  while (text.find_first_of("\r\n") != StringRef::npos) {
    takeLine(text);
    ++position.line;
  }
  position.column += text.size() - count_if(text, isContinuationByte);
  return position;
}

static Expected<std::string> decodeUtf16(StringRef bytes, endianness order) {
  std::vector<UTF16> units(bytes.size() / 2);
  for (size_t index = 0; index < units.size(); ++index)
    units[index] = support::endian::read16(bytes.data() + 2 * index, order);

  constexpr size_t mostBytesPerUnit = 3;
  std::string text(mostBytesPerUnit * units.size(), '\0');
  const UTF16 *source = units.data();
  auto *start = reinterpret_cast<UTF8 *>(text.data());
  UTF8 *target = start;
  ConversionResult result = ConvertUTF16toUTF8(&source, source + units.size(), &target,
                                               start + text.size(), strictConversion);
  text.resize(target - start);
  if (result != conversionOK || bytes.size() % 2 != 0)
    return make_error<TextError>(positionAfter(text), "this is not valid UTF-16");
  return text;
}

Expected<std::string> decodeText(StringRef bytes) {
  if (bytes.consume_front("\xFF\xFE"))
    return decodeUtf16(bytes, endianness::little);
  if (bytes.consume_front("\xFE\xFF"))
    return decodeUtf16(bytes, endianness::big);
  bytes.consume_front("\xEF\xBB\xBF");

  const UTF8 *firstInvalid = bytes.bytes_begin();
  if (isLegalUTF8String(&firstInvalid, bytes.bytes_end()))
    return bytes.str();
  return make_error<TextError>(
      positionAfter(bytes.take_front(firstInvalid - bytes.bytes_begin())),
      formatv("the byte {0:X2} is not valid UTF-8; save the file as UTF-8", *firstInvalid));
}

std::string quote(StringRef text) {
  constexpr size_t longest = 160;
  size_t length = std::min(text.size(), longest);
  while (length > 0 && length < text.size() && isContinuationByte(text[length]))
    --length;

  std::string quoted = "'";
  for (char character : text.take_front(length)) {
    if (isASCII(character) && !isPrint(character))
      quoted += "\\x" + toHex(StringRef(&character, 1));
    else
      quoted += character;
  }
  return quoted + (length < text.size() ? "...'" : "'");
}

std::string counted(size_t count, StringRef noun) {
  return formatv("{0} {1}{2}", count, noun, count == 1 ? "" : "s");
}

std::string makePrintable(StringRef text) {
  std::string printable = text.str();
  for (char &character : printable)
    if (isASCII(character) && !isPrint(character))
      character = ' ';
  return printable;
}

/// Drops that many characters, or all.
static StringRef dropCharacters(StringRef text, size_t count) {
  for (; count > 0 && !text.empty(); --count)
    text = text.drop_front().drop_while(isContinuationByte);
  return text;
}

void printSourceLine(StringRef text, TextPosition position, raw_ostream &out) {
  constexpr size_t longest = 200;
  constexpr size_t lead = 60;
  StringRef line = lineOf(text, position.line);
  size_t before = std::max(position.column, 1U) - 1;
  size_t skipped = dropCharacters(line, longest).empty() ? 0 : before - std::min(before, lead);
  line = dropCharacters(line, skipped);
  StringRef rest = dropCharacters(line, longest);
  StringRef ellipsis = skipped > 0 ? "..." : "";

  out << formatv("{0,5} | ", position.line) << ellipsis
      << makePrintable(line.drop_back(rest.size())) << (rest.empty() ? "" : "...") << "\n      | ";
  out.indent(ellipsis.size() + std::min(before - skipped, longest)) << "^\n";
}

bool isGitLfsPointer(StringRef bytes) {
  constexpr size_t largestPointer = 1024;
  return bytes.size() <= largestPointer && bytes.starts_with("version https://") &&
         bytes.contains("\noid sha256:");
}

} // namespace ingot
