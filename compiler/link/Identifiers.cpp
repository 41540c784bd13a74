// Spells names for C. Programs link against the results, so these rules never change.
#include "compiler/link/Identifiers.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"

#include <vector>

using namespace llvm;

namespace ingot {

/// What is not UTF-8, as a file's name may be, becomes replacement characters.
static std::vector<UTF32> decode(StringRef text) {
  std::vector<UTF32> characters(text.size());
  const UTF8 *next = text.bytes_begin();
  UTF32 *end = characters.data();
  ConvertUTF8toUTF32(&next, text.bytes_end(), &end, end + characters.size(), lenientConversion);
  characters.resize(end - characters.data());
  return characters;
}

static bool isAscii(UTF32 character) { return character < 0x80; }

/// "u00e9", with more digits where they are needed.
static std::string numberOf(UTF32 character) {
  return "u" + utohexstr(character, /*LowerCase=*/true, character > 0xFFFF ? 0 : 4);
}

bool isIdentifier(StringRef name) {
  auto isAllowed = [](char character) { return isAlnum(character) || character == '_'; };
  return !name.empty() && isAlpha(name.front()) && all_of(name, isAllowed);
}

std::string joinWords(StringRef name) {
  std::string spaced;
  for (UTF32 character : decode(name)) {
    if (!isAscii(character))
      spaced += " " + numberOf(character) + " ";
    else
      spaced += isAlnum(static_cast<char>(character)) ? static_cast<char>(character) : ' ';
  }
  SmallVector<StringRef> words;
  SplitString(spaced, words);
  return join(words, "_");
}

std::string quoteForComment(StringRef name) {
  // A star could open or close a comment, and question marks make trigraphs.
  constexpr StringLiteral unsafe = R"(*?"\)";
  std::string text = "\"";
  for (UTF32 character : decode(name)) {
    char ascii = static_cast<char>(character);
    if (isAscii(character) && isPrint(ascii) && !unsafe.contains(ascii))
      text += ascii;
    else
      text += "\\" + numberOf(character);
  }
  return text + "\"";
}

IdentifierScope::IdentifierScope() {
  // Every generated name has an underscore, so the other keywords cannot come up.
  for (StringRef keyword :
       {"and_eq", "char8_t", "char16_t", "char32_t", "co_await", "co_return", "co_yield",
        "const_cast", "dynamic_cast", "not_eq", "or_eq", "reinterpret_cast", "static_assert",
        "static_cast", "thread_local", "typeof_unqual", "wchar_t", "xor_eq"})
    tryClaim(keyword);
}

bool IdentifierScope::tryClaim(StringRef identifier) {
  return taken.try_emplace(identifier, 1).second;
}

std::string IdentifierScope::claim(StringRef identifier) {
  std::string candidate = identifier.str();
  while (!tryClaim(candidate))
    candidate = (identifier + "_" + Twine(++taken[identifier])).str();
  return candidate;
}

} // namespace ingot
