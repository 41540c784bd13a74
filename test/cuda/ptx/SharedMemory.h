// A block's shared memory, with every check on it.
//
// Most accesses touch bytes that no one else has touched in a conflicting way since the last
// barrier, which a flag for each byte shows. They are only logged. The exact, slow check for races
// runs over the log when the flags give cause for suspicion.
#pragma once

#include "test/cuda/ptx/Ordering.h"

namespace ingot::ptx {

class SharedMemory {
public:
  SharedMemory(const Program &program, uint32_t dynamicBytes, const Ordering &ordering);

  void startBlock();
  /// After a barrier of the whole block.
  void startInterval();

  /// Reads into `parts`, or writes from them.
  void transfer(const Access &access, Parts &parts);
  /// Checks an atomic update, after which its addresses index `bytes`.
  void admitUpdate(const Access &access);
  std::byte *bytes() { return data.data(); }

  /// `cp.async`: writes bytes that no one may use until the writer has waited for them.
  void startCopy(const Access &access, Parts &parts);
  void commitCopies(const Warp &warp, Mask lanes);
  /// Completes all of the lanes' committed groups but the last `pendingGroups`.
  void awaitCopies(const Warp &warp, Mask lanes, uint32_t pendingGroups);

private:
  /// The bits of a byte's state.
  enum : uint8_t {
    Initialized = 1,
    /// Not written since the last barrier.
    Settled = 2,
    /// Within a variable, and not the target of a copy in flight.
    Usable = 4,
  };

  struct Entry {
    PerLane<uint32_t> offsets;
    Mask lanes;
    Stamp firstStamp;
    uint32_t line;
    uint8_t size;
    AccessKind kind;
  };

  struct Grain {
    History history;
    uint32_t writeLine, readLine;
  };

  struct Copies {
    struct Copy {
      Entry entry;
      PerLane<uint32_t> groups;
    };

    std::vector<Copy> inFlight;
    PerLane<uint32_t> openGroups{};
  };

  Entry &append();
  const Entry &log(const Access &access);
  template <size_t Size>
  bool read(const Entry &entry, Parts &parts);
  template <size_t Size>
  bool write(const Entry &entry, const Parts &parts);
  void setStates(const Entry &entry, uint8_t state);
  bool isWithinVariable(uint64_t offset) const;
  void checkStates(const Access &access) const;
  void checkRaces(const Access &access);

  const Ordering &ordering;
  std::vector<SharedRegion> variables;
  uint32_t size;
  unsigned grainShift;
  std::vector<std::byte> data;
  std::vector<uint8_t> states;
  /// 1 for each byte that has been read since the last barrier.
  std::vector<uint8_t> readMarks;
  /// The first `entryCount` are the accesses that `grains` does not show yet.
  std::vector<Entry> entries;
  size_t entryCount = 0;
  /// Empty until the block's first exact check.
  std::vector<Grain> grains;
  /// For each warp that has made any.
  std::vector<Copies> copies;
};

} // namespace ingot::ptx
