// A piece of global memory, with the shadows that the checks keep beside it.
#pragma once

#include "test/cuda/ptx/Ordering.h"

#include <cstdlib>

namespace ingot::ptx {

struct Free {
  void operator()(void *memory) const { std::free(memory); }
};

/// From calloc, so that the pages of a large array cost nothing until they are used.
template <class T>
using ZeroedArray = std::unique_ptr<T[], Free>;

template <class T>
ZeroedArray<T> makeZeroed(size_t count) {
  return ZeroedArray<T>(static_cast<T *>(std::calloc(count, sizeof(T))));
}

struct Allocation {
  DeviceAddress base = 0;
  size_t size = 0;
  std::byte *data = nullptr;
  /// Null for host memory.
  ZeroedArray<std::byte> storage;
  /// 1 for each byte that has been written. Null for host memory.
  ZeroedArray<uint8_t> initialized;
  /// One for each four bytes, and one for each byte of the words that are used in smaller pieces.
  /// Each array is made when it is first needed.
  ZeroedArray<History> wordHistories, byteHistories;

  bool isHost() const { return !storage; }
  bool holds(DeviceAddress address, size_t length) const {
    return address - base < size && length <= size - (address - base);
  }
  void setInitialized(size_t offset, size_t length, bool value) {
    if (initialized)
      std::memset(&initialized[offset], value, length);
  }
};

} // namespace ingot::ptx
