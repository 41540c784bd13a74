// What the interpreter throws. Module catches both, and nothing escapes the library.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace ingot::ptx {

/// Text that is not PTX, or not PTX that we know.
struct SyntaxError : std::runtime_error {
  SyntaxError(uint32_t line, const std::string &message) : runtime_error(message), line(line) {}

  uint32_t line;
};

/// Something that a thread of the running warp must not do.
struct Fault : std::runtime_error {
  Fault(unsigned lane, const std::string &message) : runtime_error(message), lane(lane) {}

  unsigned lane;
};

inline std::string hexadecimal(uint64_t number) {
  std::string digits;
  do {
    digits.insert(digits.begin(), "0123456789abcdef"[number % 16]);
    number /= 16;
  } while (number != 0);
  return "0x" + digits;
}

} // namespace ingot::ptx
