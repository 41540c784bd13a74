#include "runtime/checkpoints/Checkpoint.h"

#include "runtime/checkpoints/Safetensors.h"
#include "runtime/support/Error.h"

#include <algorithm>

namespace ingot::runtime {
namespace {

constexpr IngotElementType positionType = {IngotUnsigned, 64};
constexpr std::string_view positionSuffix = ":position";

/// A resource's position, apart from the resource.
struct Position {
  Resource *resource;
  std::vector<uint64_t> counters;
  int64_t size = std::ssize(counters);
};

std::vector<Position> copyPositions(SharedState &state, const Interruption &interruption) {
  std::vector<Position> positions;
  for (const std::unique_ptr<Resource> &resource : state.resources) {
    std::unique_lock guard = resource->lock(interruption);
    if (!resource->position.empty())
      positions.push_back({resource.get(), resource->position});
  }
  return positions;
}

void writeState(Call &call, ReplacementFile &file) {
  std::vector<NamedTensor> tensors;
  const Variables &variables = call.shared.variables;
  // The limit must not keep a session from being saved.
  Memory unlimited;
  Buffers downloads(unlimited, variables.specs.size());
  for (size_t index = 0; index < variables.specs.size(); ++index) {
    if (!variables.initialized[index])
      continue;
    IngotTensor value = variables.value(index);
    if (variables.isOnGpu(index)) {
      value.data = downloads.reserve(index, byteCount(value));
      call.gpu->readVariable(index, downloads[index].data);
    }
    tensors.push_back({variables.specs[index].name, value});
  }
  std::vector<Position> positions = copyPositions(call.shared, call.interruption);
  for (const Position &position : positions)
    tensors.push_back({join({position.resource->spec.name, positionSuffix}),
                       {position.counters.data(), &position.size, 1, positionType}});
  writeSafetensors(file, tensors);
}

/// The contents of a checkpoint, held aside until nothing more can go wrong.
class Restoration {
public:
  Restoration(SharedState &state, const std::string &path)
      : state(state), path(path), values(state.memory, state.variables.specs.size()) {
    for (const std::unique_ptr<Resource> &resource : state.resources)
      if (!resource->position.empty())
        resourcesByKey[join({resource->spec.name, positionSuffix})] = resource.get();
  }

  void read() {
    SafetensorsReader reader(path);
    std::vector<void *> destinations;
    for (const StoredTensor &tensor : reader.tensors())
      destinations.push_back(makeRoomFor(tensor));
    // Damage comes first, since it can look like either of the other faults.
    reader.read(destinations);
    if (!misfit.empty())
      throw Error(IngotInvalidArgument, {misfit});
    if (variableIndexes.empty() && positions.empty())
      failWithNothingKnown(reader.tensors());
  }

  /// Allocates nothing, so only a GPU that no longer works makes this throw.
  void apply(SessionGpu *gpu) {
    Variables &variables = state.variables;
    for (size_t index : variableIndexes) {
      const TensorSpec &spec = variables.specs[index];
      if (spec.type.code == IngotBool)
        normalizeBools(values[index].data, elementCount(spec.shape));
      if (variables.isOnGpu(index))
        gpu->writeVariable(index, values[index].data);
      else
        std::swap(variables.buffers[index], values[index]);
      variables.initialized[index] = 1;
    }
    for (const Position &position : positions) {
      std::lock_guard guard(position.resource->mutex);
      std::ranges::copy(position.counters, position.resource->position.begin());
      position.resource->isObjectStale = true;
    }
  }

private:
  /// Returns where the tensor is to be read to, or null if it is not wanted.
  void *makeRoomFor(const StoredTensor &tensor) {
    if (std::optional<size_t> index = state.manifest.findVariable(tensor.name)) {
      const TensorSpec &spec = state.variables.specs[*index];
      if (!fits(tensor, spec.type, spec.shape))
        return nullptr;
      variableIndexes.push_back(*index);
      return values.reserve(*index, tensor.bytes);
    }
    auto found = resourcesByKey.find(tensor.name);
    if (found == resourcesByKey.end())
      return nullptr;
    Resource *resource = found->second;
    Position position{resource, std::vector<uint64_t>(resource->position.size())};
    if (!fits(tensor, positionType, Shape(&position.size, 1)))
      return nullptr;
    return positions.emplace_back(std::move(position)).counters.data();
  }

  bool fits(const StoredTensor &tensor, IngotElementType type, Shape shape) {
    std::optional<IngotElementType> storedType = parseSafetensorsType(tensor.type);
    if (storedType == type && std::ranges::equal(tensor.shape, shape))
      return true;
    if (misfit.empty())
      misfit = join({"'", tensor.name, "' is ", storedType ? nameOf(*storedType) : tensor.type, " ",
                     shapeText(tensor.shape), " in '", path, "', but ", nameOf(type), " ",
                     shapeText(shape), " in the program"});
    return false;
  }

  [[noreturn]] void failWithNothingKnown(const std::vector<StoredTensor> &tensors) const {
    const std::vector<TensorSpec> &specs = state.variables.specs;
    std::string examples;
    if (!tensors.empty() && !specs.empty())
      examples = join({": it has names like '", tensors.front().name,
                       "', and the program has names like '", specs.front().name, "'"});
    throw Error(IngotNotFound, {"'", path, "' holds none of the program's variables", examples});
  }

  SharedState &state;
  const std::string &path;
  std::map<std::string, Resource *> resourcesByKey;
  Buffers values;
  std::vector<size_t> variableIndexes;
  std::vector<Position> positions;
  /// What is wrong with the first tensor of a wrong type or shape.
  std::string misfit;
};

} // namespace

void saveCheckpoint(Call &call, const std::string &path) {
  ReplacementFile file(path);
  {
    AccessLock::Holder holder(call.shared.variables.lock, Access::Read, call.interruption);
    writeState(call, file);
  }
  file.commit(); // the slow part, which training need not wait for
}

void restoreCheckpoint(Call &call, const std::string &path) {
  Restoration restoration(call.shared, path);
  restoration.read();
  AccessLock::Holder holder(call.shared.variables.lock, Access::Write, call.interruption);
  restoration.apply(call.gpu.get());
}

} // namespace ingot::runtime
