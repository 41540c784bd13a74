// The one address space of the host and all GPUs: what is allocated, and which device owns it.
#pragma once

#include "test/cuda/driver/Log.h"
#include "test/cuda/driver/Settings.h"
#include "test/cuda/ptx/GlobalMemory.h"

#include <bit>
#include <map>
#include <set>

namespace ingot::driver {

using ptx::DeviceAddress;

/// Fills host memory that nobody should read. It is a NaN in every float type.
constexpr std::byte poison{0xff};

inline DeviceAddress addressOf(const void *pointer) {
  return std::bit_cast<DeviceAddress>(pointer);
}
inline std::byte *hostPointer(DeviceAddress address) { return std::bit_cast<std::byte *>(address); }

enum class Place { Device, Pinned, Pageable };

class Memory {
public:
  struct Block {
    DeviceAddress base;
    size_t size;
    Place place;
    int device;
  };

  Memory(const Settings &settings, Log &log) : settings(settings), log(log) {}

  DeviceAddress allocate(Place place, size_t size, int device);
  void release(Place place, DeviceAddress base);
  /// Releases what a device's context leaves behind, and logs it as leaked.
  void reset(int device);
  size_t freeBytes(int device) const;

  /// The allocation that holds `address`, or null.
  const Block *find(DeviceAddress address) const;
  /// Fails if the range runs over the end of an allocation.
  Place placeOf(DeviceAddress address, size_t size) const;

  /// False if `device` had that access already.
  bool enablePeerAccess(int device, int peer) { return peers.emplace(device, peer).second; }
  /// False for another GPU's memory, without peer access.
  bool isReachable(DeviceAddress address, int device) const;

  ptx::GlobalMemory contents;

private:
  DeviceAddress obtain(Place place, size_t size, int device);
  void discard(Block block);

  const Settings &settings;
  Log &log;
  std::map<DeviceAddress, Block> blocks;
  std::map<int, size_t> usedBytes;
  std::set<std::pair<int, int>> peers;
  uint64_t attempts = 0;
};

} // namespace ingot::driver
