// Counts the sectors of global memory, and the turns at the banks of shared memory.
#include "test/cuda/ptx/Traffic.h"

#include <algorithm>

namespace ingot::ptx {
namespace {

constexpr uint32_t sectorBytes = 32;
constexpr uint32_t bankCount = 32, bankBytes = 4;

/// The different pieces of `pieceBytes` bytes in which the lanes' accesses start.
std::vector<uint64_t> distinctPieces(const Access &access, Mask lanes, uint32_t pieceBytes) {
  std::vector<uint64_t> pieces;
  pieces.reserve(warpSize);
  forEachLane(lanes, [&](unsigned lane) { pieces.push_back(access.addresses[lane] / pieceBytes); });
  std::ranges::sort(pieces);
  pieces.erase(std::unique(pieces.begin(), pieces.end()), pieces.end());
  return pieces;
}

void countSectors(const Access &access, Traffic &traffic) {
  size_t bytes = distinctPieces(access, access.lanes, access.size).size() * access.size;
  traffic.actual += distinctPieces(access, access.lanes, sectorBytes).size();
  traffic.ideal += (bytes + sectorBytes - 1) / sectorBytes;
}

/// The banks serve a warp's 8-byte accesses in halves, and its 16-byte accesses in quarters. Each
/// takes as many turns as the busiest bank has different words to give.
void countBankTurns(const Access &access, Traffic &traffic) {
  unsigned together = bankCount * bankBytes / std::max(access.size, bankBytes);
  for (unsigned first = 0; first < warpSize; first += together) {
    Mask lanes = access.lanes & (allLanes >> (warpSize - together) << first);
    std::array<uint32_t, bankCount> demand{};
    for (uint64_t word : distinctPieces(access, lanes, bankBytes))
      ++demand[word % bankCount];
    traffic.actual += std::ranges::max(demand);
    traffic.ideal += lanes != 0;
  }
}

} // namespace

void measureTraffic(const Access &access, Space space, Statistics &statistics) {
  uint32_t line = access.warp.currentInstruction().line;
  if (space == Space::Global)
    countSectors(access, statistics.globalSectors[line]);
  else if (space == Space::Shared)
    countBankTurns(access, statistics.sharedTurns[line]);
}

} // namespace ingot::ptx
