#include "runtime/gpu/Launches.h"

#include <algorithm>

namespace ingot::runtime::gpu {

void Launches::add(const Kernel &kernel, uint32_t blocks, const int64_t *values) {
  if (std::ssize(argumentAddresses) < kernel.argumentCount)
    argumentAddresses.resize(kernel.argumentCount);
  auto first = static_cast<uint32_t>(arguments.size());
  arguments.insert(arguments.end(), values, values + kernel.argumentCount);
  launches.push_back({&kernel, blocks, first});
}

void Launches::clear() {
  launches.clear();
  arguments.clear();
}

uint64_t Launches::hash() const {
  constexpr uint64_t multiplier = 0x9E3779B97F4A7C15;
  uint64_t result = launches.size();
  for (const Launch &launch : launches)
    result = ((result ^ (result >> 32)) + reinterpret_cast<uintptr_t>(launch.kernel)) * multiplier;
  return result;
}

bool Launches::hasSameKernels(const Launches &other) const {
  return std::ranges::equal(launches, other.launches, {}, &Launch::kernel, &Launch::kernel);
}

std::span<const int64_t> Launches::argumentsOf(size_t index) const {
  const Launch &launch = launches[index];
  return std::span(arguments).subspan(launch.firstArgument, launch.kernel->argumentCount);
}

bool Launches::differsAt(size_t index, const Launches &other) const {
  return launches[index].blocks != other.launches[index].blocks ||
         !std::ranges::equal(argumentsOf(index), other.argumentsOf(index));
}

void Launches::copyAt(size_t index, const Launches &other) {
  launches[index].blocks = other.launches[index].blocks;
  std::ranges::copy(other.argumentsOf(index), arguments.begin() + launches[index].firstArgument);
}

cuda::KernelNode Launches::describe(size_t index) {
  const Launch &launch = launches[index];
  const Kernel &kernel = *launch.kernel;
  for (int32_t argument = 0; argument < kernel.argumentCount; ++argument)
    argumentAddresses[argument] = &arguments[launch.firstArgument + argument];
  return {.function = kernel.function,
          .grid = {launch.blocks, 1, 1},
          .block = {static_cast<unsigned>(kernel.threads), 1, 1},
          .sharedBytes = static_cast<unsigned>(kernel.sharedBytes),
          .arguments = argumentAddresses.data()};
}

} // namespace ingot::runtime::gpu
