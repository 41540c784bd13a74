#include "runtime/gpu/Graphs.h"

#include <algorithm>

namespace ingot::runtime::gpu {

Graph::Graph(const Context &context, Launches sequence)
    : driver(context.driver), launches(std::move(sequence)), nodes(launches.size()) {
  cuda::Graph *graph = nullptr;
  driver.check(driver.createGraph(&graph, 0), "create a graph");
  definition = context.own(graph, driver.destroyGraph);
  for (size_t index = 0; index < nodes.size(); ++index) {
    cuda::KernelNode node = launches.describe(index);
    cuda::GraphNode *const *previous = index > 0 ? &nodes[index - 1] : nullptr;
    driver.check(driver.addKernelNode(&nodes[index], graph, previous, previous ? 1 : 0, &node),
                 "add to a graph");
  }
  cuda::GraphExec *instance = nullptr;
  driver.check(driver.instantiateGraph(&instance, graph, 0), "instantiate a graph");
  executable = context.own(instance, driver.destroyGraphExec);
}

void Graph::launch(Launches &wanted, cuda::Stream *stream) {
  // A patch leaves alone the launches of the graph that are already queued.
  for (size_t index = 0; index < nodes.size(); ++index) {
    if (!launches.differsAt(index, wanted))
      continue;
    cuda::KernelNode node = wanted.describe(index);
    driver.check(driver.patchKernelNode(executable.get(), nodes[index], &node), "update a graph");
    launches.copyAt(index, wanted);
  }
  driver.check(driver.launchGraph(executable.get(), stream), "launch a graph");
}

Graph *GraphCache::find(const Launches &launches) noexcept {
  if (launches.size() < shortestSequence)
    return nullptr;
  ++clock;
  uint64_t hash = launches.hash();
  for (Slot &slot : slots) {
    if (!slot.graph)
      break;
    if (slot.hash == hash && slot.graph->hasKernelsOf(launches)) {
      slot.lastUse = clock;
      return slot.graph.get();
    }
  }
  return wasSeenLately(hash) ? add(launches, hash) : nullptr;
}

bool GraphCache::wasSeenLately(uint64_t hash) {
  if (std::ranges::find(sightings, hash) != sightings.end())
    return true;
  sightings[nextSighting++ % capacity] = hash;
  return false;
}

Graph *GraphCache::add(const Launches &launches, uint64_t hash) noexcept {
  Slot &slot = *std::ranges::min_element(slots, {}, &Slot::lastUse);
  if (slot.graph && clock - slot.lastUse < staleAge)
    return nullptr;
  try {
    slot = {hash, clock, std::make_unique<Graph>(context, launches)};
    return slot.graph.get();
  } catch (const std::exception &) {
    // Plain launches need less memory, and will report any other fault.
    return nullptr;
  }
}

} // namespace ingot::runtime::gpu
