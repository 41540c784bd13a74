// What the interpreter throws. Module catches both, and nothing escapes the library.
#pragma once

#include <cstdint>
#include <string>

namespace ingot::ptx {

/// Text that is not PTX, or not PTX that we know.
struct SyntaxError {
  uint32_t line;
  std::string message;
};

/// Something that a thread of the running warp must not do.
struct Fault {
  unsigned lane;
  std::string message;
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
