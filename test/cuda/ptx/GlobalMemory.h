// The memory of the stand-in GPU. It is kept apart from the host's, and remembers which bytes have
// been written, so that a stray or premature access is reported instead of going unnoticed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>

namespace ingot::ptx {

using DeviceAddress = uint64_t;

struct Allocation;

/// Not thread-safe. The host-side accessors return false, and do nothing, unless the whole range
/// lies within one allocation or one mapped range.
class GlobalMemory {
public:
  struct Range {
    DeviceAddress base;
    size_t size;
    bool isHost;
  };

  GlobalMemory();
  ~GlobalMemory();

  /// Uninitialized memory, aligned to 256 bytes and no more, far from any other allocation, at an
  /// address that the host cannot dereference. Returns 0 if the host has no room for it.
  DeviceAddress allocate(size_t size);
  /// False unless `base` starts a live allocation.
  bool release(DeviceAddress base);
  size_t allocatedBytes() const { return bytesInUse; }

  /// Lets kernels use pinned host memory at its host address. It always counts as initialized.
  void mapHost(void *base, size_t size);
  bool unmapHost(void *base);

  /// The allocation or mapped range that holds `address`.
  std::optional<Range> rangeOf(DeviceAddress address) const;
  /// The one that an access at `address` was probably meant for.
  std::optional<Range> rangeNear(DeviceAddress address) const;
  bool contains(DeviceAddress address, size_t size) const;
  /// The first byte of a valid range that nothing has written.
  std::optional<DeviceAddress> firstUninitialized(DeviceAddress address, size_t size) const;

  bool write(DeviceAddress to, const void *from, size_t size);
  /// Uninitialized bytes read as 0xFF, which is a NaN in every float type.
  bool read(void *to, DeviceAddress from, size_t size) const;
  /// Uninitialized bytes stay uninitialized in the copy.
  bool copy(DeviceAddress to, DeviceAddress from, size_t size);
  /// Writes `count` copies of an element of `elementSize` bytes.
  bool fill(DeviceAddress to, const void *element, size_t elementSize, size_t count);
  /// Makes a range uninitialized again.
  bool forget(DeviceAddress address, size_t size);

  /// For the interpreter: what holds all of the range, or null.
  Allocation *find(DeviceAddress address, size_t size) const;

private:
  friend class Ordering;
  /// Drops what race detection has recorded, so that its stamps can start again.
  void forgetAccesses();

  /// Both kinds, by their base.
  std::map<DeviceAddress, std::unique_ptr<Allocation>> allocations;
  /// Addresses are not reused, so that a use after release is seen.
  DeviceAddress nextAddress;
  size_t bytesInUse = 0;
  /// Above every stamp in the allocations' histories.
  uint32_t nextStamp = 0;
};

} // namespace ingot::ptx
