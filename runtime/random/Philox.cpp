#include "runtime/random/Philox.h"

#include <bit>

namespace ingot::runtime {

void Philox::refill() {
  constexpr int roundCount = 10;
  constexpr uint64_t multipliers[] = {0xD2511F53, 0xCD9E8D57};
  constexpr uint32_t keySteps[] = {0x9E3779B9, 0xBB67AE85};

  auto words = std::bit_cast<std::array<uint32_t, 4>>(counter);
  auto keys = std::bit_cast<std::array<uint32_t, 2>>(key);
  for (int round = 0; round < roundCount; ++round) {
    uint64_t first = multipliers[0] * words[0];
    uint64_t second = multipliers[1] * words[2];
    words = {static_cast<uint32_t>(second >> 32) ^ words[1] ^ keys[0], //
             static_cast<uint32_t>(second),
             static_cast<uint32_t>(first >> 32) ^ words[3] ^ keys[1], //
             static_cast<uint32_t>(first)};
    keys[0] += keySteps[0];
    keys[1] += keySteps[1];
  }
  block = words;
  used = 0;
  ++counter;
}

/// FNV-1a
static uint64_t hashName(std::string_view name) {
  uint64_t hash = 0xCBF29CE484222325;
  for (char character : name)
    hash = (hash ^ static_cast<uint8_t>(character)) * 0x100000001B3;
  return hash;
}

Seeds deriveSeeds(uint64_t sessionSeed, std::string_view name, uint64_t variant) {
  Philox mixer({sessionSeed, hashName(name)}, variant);
  std::array<uint32_t, 4> words = {mixer.next(), mixer.next(), mixer.next(), mixer.next()};
  return std::bit_cast<Seeds>(words);
}

} // namespace ingot::runtime
