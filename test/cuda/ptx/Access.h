// One warp's access to memory, as every state space receives it.
#pragma once

#include "test/cuda/ptx/Errors.h"
#include "test/cuda/ptx/Warp.h"

#include <cstring>

namespace ingot::ptx {

enum class AccessKind : uint8_t { Read, Write, Update };

struct Access {
  Warp &warp;
  Mask lanes;
  /// Of each lane's part: 1, 2, 4, 8 or 16 bytes.
  uint32_t size;
  AccessKind kind;
  Coherence coherence;
  alignas(64) PerLane<uint64_t> addresses;

  Access(Warp &warp, const Instruction &instruction, Location base, int64_t offset, Mask lanes,
         uint32_t size, AccessKind kind)
      : warp(warp), lanes(lanes), size(size), kind(kind), coherence(instruction.coherence) {
    const uint64_t *bases = warp.lanesAt<uint64_t>(base);
    for (unsigned lane = 0; lane < warpSize; ++lane)
      addresses[lane] = bases[lane] + offset;
  }

  /// Faults unless every address is a multiple of the size.
  void checkAlignment(Space space) const;
  /// `problem` continues a sentence that describes the lane's access.
  [[noreturn]] void fail(Space space, unsigned lane, const std::string &problem) const;
};

/// The parts of all lanes, one after another.
struct alignas(64) Parts {
  std::array<std::byte, warpSize * 16> bytes;
};

/// `Size` bytes in one of the host's registers.
template <size_t Size>
struct Chunk {
  using Bytes = uint8_t __attribute__((vector_size(16)));
  using Word =
      std::conditional_t<Size == 16, Bytes, std::conditional_t<Size == 8, uint64_t, uint32_t>>;

  Word word{};

  static Chunk load(const void *from) {
    Chunk chunk;
    std::memcpy(&chunk.word, from, Size);
    return chunk;
  }
  static Chunk repeat(uint8_t byte) {
    Chunk chunk;
    std::memset(&chunk.word, byte, Size);
    return chunk;
  }
  void store(void *to) const { std::memcpy(to, &word, Size); }
  Chunk operator&(Chunk other) const { return {word & other.word}; }
  Chunk operator|(Chunk other) const { return {word | other.word}; }
  // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): a vector of bytes has no padding
  bool operator==(Chunk other) const { return std::memcmp(&word, &other.word, sizeof word) == 0; }
  /// Whether every byte has all of `bits`.
  bool allHave(uint8_t bits) const { return (*this & repeat(bits)) == repeat(bits); }
};

/// Calls `visit` with the size of an access as a constant.
template <class Visit>
[[gnu::always_inline]] inline void withSize(uint32_t size, Visit visit) {
  switch (size) {
  case 1:
    return visit.template operator()<1>();
  case 2:
    return visit.template operator()<2>();
  case 4:
    return visit.template operator()<4>();
  case 8:
    return visit.template operator()<8>();
  default:
    return visit.template operator()<16>();
  }
}

} // namespace ingot::ptx
