// One element as text.
#include "compiler/data/Number.h"

#include "compiler/data/Element.h"
#include "compiler/data/Error.h"
#include "compiler/text/Text.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/StringExtras.h"

#include <charconv>
#include <cmath>
#include <limits>

using llvm::APFloat;
using llvm::StringRef;

namespace ingot {
namespace {

/// A number in decimal notation, taken apart.
struct Decimal {
  bool negative = false;
  StringRef unsignedText;
  StringRef wholeDigits;
  StringRef fractionDigits;
  int64_t exponent = 0;

  bool isWrittenAsInteger() const { return wholeDigits.size() == unsignedText.size(); }
};

/// `digits` times 10 to the `exponent`. The digits neither start nor end with 0, so zero has none.
struct Significand {
  std::string digits;
  int64_t exponent = 0;
};

/// Returns true for a minus.
bool consumeSign(StringRef &text) { return !text.consume_front("+") && text.consume_front("-"); }

StringRef consumeDigits(StringRef &text) {
  size_t count = 0;
  while (count < text.size() && llvm::isDigit(text[count]))
    ++count;
  StringRef digits = text.take_front(count);
  text = text.drop_front(count);
  return digits;
}

std::optional<int64_t> consumeExponent(StringRef &text) {
  constexpr int64_t farOutOfRange = int64_t{1} << 48;
  bool negative = consumeSign(text);
  StringRef digits = consumeDigits(text);
  if (digits.empty())
    return std::nullopt;
  int64_t exponent = 0;
  for (char digit : digits)
    exponent = std::min(10 * exponent + (digit - '0'), farOutOfRange);
  return negative ? -exponent : exponent;
}

std::optional<Decimal> scanDecimal(StringRef text) {
  Decimal number;
  number.negative = consumeSign(text);
  number.unsignedText = text;
  number.wholeDigits = consumeDigits(text);
  if (text.consume_front("."))
    number.fractionDigits = consumeDigits(text);
  if (number.wholeDigits.empty() && number.fractionDigits.empty())
    return std::nullopt;
  if (text.consume_front("e") || text.consume_front("E")) {
    std::optional<int64_t> exponent = consumeExponent(text);
    if (!exponent)
      return std::nullopt;
    number.exponent = *exponent;
  }
  return text.empty() ? std::optional(number) : std::nullopt;
}

/// The value of a number that is spelled as a word.
std::optional<double> scanWord(StringRef text) {
  if (text.equals_insensitive("true"))
    return 1;
  if (text.equals_insensitive("false"))
    return 0;
  double sign = consumeSign(text) ? -1 : 1;
  if (text.equals_insensitive("inf") || text.equals_insensitive("infinity"))
    return sign * std::numeric_limits<double>::infinity();
  if (text.equals_insensitive("nan"))
    return std::numeric_limits<double>::quiet_NaN();
  return std::nullopt;
}

Significand normalize(const Decimal &number) {
  std::string all = number.wholeDigits.str().append(number.fractionDigits);
  StringRef digits = StringRef(all).rtrim('0');
  int64_t pointShift = static_cast<int64_t>(digits.size()) - std::ssize(number.wholeDigits);
  digits = digits.ltrim('0');
  return {digits.str(), digits.empty() ? 0 : number.exponent - pointShift};
}

Fit storeAsInteger(const Decimal &number, ElementType type, char *element) {
  constexpr int64_t mostDigits = std::numeric_limits<uint64_t>::digits10 + 1;
  Significand significand = normalize(number);
  if (significand.exponent < 0)
    return Fit::NotInteger;
  if (std::ssize(significand.digits) + significand.exponent > mostDigits)
    return Fit::OutOfRange;
  WideInteger value = 0;
  for (char digit : significand.digits)
    value = 10 * value + (digit - '0');
  for (int64_t zero = 0; zero < significand.exponent; ++zero)
    value *= 10;
  return storeInteger(number.negative ? -value : value, type, element);
}

/// Text that rounds as `number` does, but is short enough for APFloat. No tie between two doubles
/// has 800 digits, so the digits after those matter only for being there.
std::string boundedText(const Decimal &number) {
  constexpr int64_t mostDigits = 800;
  constexpr int64_t farOutOfRange = 2000;
  auto [digits, exponent] = normalize(number);
  if (int64_t excess = std::ssize(digits) - mostDigits; excess > 1) {
    digits.replace(mostDigits, excess, "1");
    exponent += excess - 1;
  }
  exponent = std::clamp(exponent, -farOutOfRange, farOutOfRange);
  return llvm::formatv("{0}0{1}e{2}", number.negative ? "-" : "", digits, exponent);
}

/// Gives up on a number that overflows or underflows.
template <typename Float>
std::optional<double> roundQuickly(const Decimal &number) {
  Float value = 0;
  StringRef text = number.unsignedText;
  if (std::from_chars(text.begin(), text.end(), value).ec != std::errc())
    return std::nullopt;
  return number.negative ? -value : value;
}

Fit storeAsFloat(const Decimal &number, ElementType type, char *element, bool mustBeExact) {
  if (!mustBeExact && sizeOf(type) > 2) {
    bool isSingle = type == ElementType::Float32;
    if (auto value = isSingle ? roundQuickly<float>(number) : roundQuickly<double>(number))
      return storeFloat(*value, type, element);
  }
  APFloat value(semanticsOf(type));
  APFloat::opStatus status =
      llvm::cantFail(value.convertFromString(boundedText(number), APFloat::rmNearestTiesToEven));
  if (value.isInfinity())
    return Fit::OutOfRange;
  if (mustBeExact && status != APFloat::opOK)
    return Fit::Inexact;
  return storeFloat(value.convertToDouble(), type, element);
}

Fit storeDecimal(const Decimal &number, ElementType type, char *element, bool roundsIntegers) {
  // Most integers in data are small, and need none of the care below.
  uint64_t magnitude = 0;
  if (number.isWrittenAsInteger() && !number.negative &&
      !number.wholeDigits.getAsInteger(10, magnitude) &&
      storeInteger(magnitude, type, element) == Fit::Fits)
    return Fit::Fits;
  if (!isFloat(type))
    return storeAsInteger(number, type, element);
  return storeAsFloat(number, type, element, !roundsIntegers && number.isWrittenAsInteger());
}

llvm::Error parse(StringRef text, ElementType type, char *element, bool roundsIntegers) {
  Fit fit = Fit::Fits;
  if (std::optional<Decimal> number = scanDecimal(text))
    fit = storeDecimal(*number, type, element, roundsIntegers);
  else if (std::optional<double> value = scanWord(text))
    fit = storeFloat(*value, type, element);
  else
    return makeError("{0} is not a number", quote(text));
  return fit == Fit::Fits ? llvm::Error::success() : explainMisfit(fit, text, type);
}

template <typename Float>
std::string shortestText(Float value) {
  // Where to change to an exponent is Python's choice.
  bool isModerate = value == 0 || (std::abs(value) >= Float(1e-4) && std::abs(value) < 1e16);
  auto format = isModerate ? std::chars_format::fixed : std::chars_format::scientific;
  char buffer[32];
  std::string text(buffer, std::to_chars(std::begin(buffer), std::end(buffer), value, format).ptr);
  if (text.find_first_of(".e") == std::string::npos)
    text += ".0";
  return text;
}

std::string formatFloat(double value, ElementType type) {
  if (std::isnan(value))
    return "nan";
  if (std::isinf(value))
    return value < 0 ? "-inf" : "inf";
  if (type == ElementType::Float64)
    return shortestText(value);
  // Readers of JSON go through a double, and rounding twice changes a rare float32.
  std::string text = shortestText(static_cast<float>(value));
  double readBack = 0;
  std::from_chars(text.data(), text.data() + text.size(), readBack);
  return static_cast<float>(readBack) == value ? text : shortestText(value);
}

} // namespace

bool isNumber(StringRef text) { return scanDecimal(text) || scanWord(text); }

llvm::Error parseNumber(StringRef text, ElementType type, char *element) {
  return parse(text, type, element, /*roundsIntegers=*/true);
}

llvm::Error parseFedNumber(StringRef text, ElementType type, char *element) {
  return parse(text, type, element, /*roundsIntegers=*/false);
}

std::string formatNumber(ElementType type, const char *element) {
  if (isFloat(type))
    return formatFloat(loadFloat(type, element), type);
  WideInteger value = loadInteger(type, element);
  if (type == ElementType::Bool)
    return value != 0 ? "true" : "false";
  return value < 0 ? std::to_string(static_cast<int64_t>(value))
                   : std::to_string(static_cast<uint64_t>(value));
}

double toDouble(ElementType type, const char *element) {
  return isFloat(type) ? loadFloat(type, element) : static_cast<double>(loadInteger(type, element));
}

} // namespace ingot
