// How the stand-in driver fails: a Failure travels up to the API function, which returns its code.
#pragma once

#include <cuda.h>

#include <cstdint>
#include <sstream>
#include <string>

namespace ingot::driver {

struct Failure {
  CUresult code;
  /// What the caller did wrong. Empty for what a correct program meets too, like a full memory.
  std::string message;
};

/// Prints in hexadecimal.
struct Address {
  uint64_t value;

  friend std::ostream &operator<<(std::ostream &out, Address address) {
    return out << "0x" << std::hex << address.value << std::dec;
  }
};

template <typename... Parts>
std::string concatenate(const Parts &...parts) {
  std::ostringstream out;
  static_cast<void>((out << ... << parts));
  return out.str();
}

template <typename... Parts>
[[noreturn]] void fail(CUresult code, const Parts &...parts) {
  throw Failure{code, concatenate(parts...)};
}

template <typename... Parts>
void requireValue(bool condition, const Parts &...parts) {
  if (!condition)
    fail(CUDA_ERROR_INVALID_VALUE, parts...);
}

/// What a pointer argument points to.
template <typename T>
T &pointee(T *pointer) {
  requireValue(pointer != nullptr, "an argument is null");
  return *pointer;
}

} // namespace ingot::driver
