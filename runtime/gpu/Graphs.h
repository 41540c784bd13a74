// CUDA graphs for the sequences of launches that come again. Launching a graph costs about as much
// as launching one kernel, but making one costs many times what the sequence does.
#pragma once

#include "runtime/gpu/Launches.h"

#include <array>

namespace ingot::runtime::gpu {

class Graph {
public:
  Graph(const Context &context, Launches launches);

  bool hasKernelsOf(const Launches &wanted) const { return launches.hasSameKernels(wanted); }

  /// Launches the graph with the sizes and arguments of `wanted`, which has the same kernels.
  void launch(Launches &wanted, cuda::Stream *stream);

private:
  const cuda::Driver &driver;
  /// What `executable` does at present.
  Launches launches;
  /// Kept, because patches name its nodes.
  Owned<cuda::Graph> definition;
  std::vector<cuda::GraphNode *> nodes;
  Owned<cuda::GraphExec> executable;
};

class GraphCache {
public:
  explicit GraphCache(const Context &context) : context(context) {}

  /// Null if the kernels are better launched one by one.
  Graph *find(const Launches &launches) noexcept;

private:
  static constexpr size_t capacity = 128;
  static constexpr size_t shortestSequence = 3;
  /// A graph makes way only after this many other sequences, so that a program with more of them
  /// than fit does not keep making graphs.
  static constexpr uint64_t staleAge = 4096;

  struct Slot {
    uint64_t hash = 0;
    uint64_t lastUse = 0;
    std::unique_ptr<Graph> graph;
  };

  bool wasSeenLately(uint64_t hash);
  Graph *add(const Launches &launches, uint64_t hash) noexcept;

  const Context &context;
  /// Filled from the front.
  std::array<Slot, capacity> slots;
  /// A ring of the hashes of sequences that have no graph.
  std::array<uint64_t, capacity> sightings = {};
  size_t nextSighting = 0;
  uint64_t clock = 0;
};

} // namespace ingot::runtime::gpu
