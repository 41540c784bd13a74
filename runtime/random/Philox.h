// Philox 4x32 with 10 rounds (Salmon et al., "Parallel random numbers: as easy as 1, 2, 3").
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace ingot::runtime {

/// What picks a stream: TensorFlow's `seed` and `seed2`.
struct Seeds {
  uint64_t key;
  uint64_t counterHigh;

  /// TensorFlow's way of saying "no seeds".
  bool areUnset() const { return key == 0 && counterHigh == 0; }
};

/// The 32-bit words of a stream, one by one.
class Philox {
public:
  /// Starts `firstBlock` blocks of four words into the stream.
  Philox(Seeds seeds, unsigned __int128 firstBlock = 0)
      : key(seeds.key),
        counter((static_cast<unsigned __int128>(seeds.counterHigh) << 64) + firstBlock) {}

  uint32_t next() {
    if (used == block.size())
      refill();
    return block[used++];
  }

private:
  void refill();

  uint64_t key;
  unsigned __int128 counter;
  std::array<uint32_t, 4> block = {};
  size_t used = block.size();
};

/// Seeds for something that has none of its own. Any change to an argument gives another stream.
Seeds deriveSeeds(uint64_t sessionSeed, std::string_view name, uint64_t variant = 0);

} // namespace ingot::runtime
