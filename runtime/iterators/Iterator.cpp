// An iterator: a pipeline of stages, a copy of its data, and the routines that drive them.
#include "runtime/iterators/Dataset.h"
#include "runtime/iterators/Routines.h"

#include <algorithm>

using namespace ingot::runtime;

namespace {

/// The resource's position is the truth, and the stages are a cache of it. They catch up before the
/// next element, whether after a start, a restore, or a failure in the middle of an element.
class Iterator : public ResourceObject {
public:
  Iterator(Resource &resource, Memory &memory)
      : resource(resource), memory(memory), pipeline(Dataset::create(resource.spec.config, memory)),
        storage(memory, 1), recipe(memory) {}

  bool isStarted() const { return hasData; }

  void start(StartInputs given) {
    int64_t bytes = 0;
    pipeline->forEachStage([&](Dataset &stage) {
      stage.check(given);
      bytes += stage.storageBytes(given);
    });
    char *next = reserveStorage(bytes);
    pipeline->forEachStage([&](Dataset &stage) {
      stage.configure(given, next);
      next += stage.storageBytes(given);
    });

    bool wasRestored = !hasData && startCount() > 0;
    if (!wasRestored) {
      ++startCount();
      std::fill(resource.position.begin() + 1, resource.position.end(), 0);
    }
    resource.isObjectStale = true;
    hasData = true;
  }

  /// Returns false at the end.
  bool next(Call &call, std::span<const IngotResult> results) {
    if (!hasData)
      throw Error(IngotFailedPrecondition,
                  {"iterator '", resource.spec.name,
                   "' is not initialized; first call an entry that initializes it"});
    if (!advance(call))
      return false;
    const uint64_t *words = recipe.data();
    pipeline->unpack(words, true);
    batchSizes.clear();
    Delivery delivery{call, results, batchSizes};
    pipeline->deliver(delivery);
    return true;
  }

private:
  uint64_t &startCount() { return resource.position[0]; }

  /// Keeps the old data if there is no room for the new.
  char *reserveStorage(int64_t bytes) {
    if (bytes > storage[0].capacity) {
      Buffers larger(memory, 1);
      larger.reserve(0, bytes);
      std::swap(storage[0], larger[0]);
    }
    return static_cast<char *>(storage[0].data);
  }

  bool advance(Call &call) {
    if (resource.isObjectStale)
      catchUp(call);
    resource.isObjectStale = true; // in case `next` throws
    recipe.clear();
    bool found = pipeline->next(call, recipe);
    uint64_t *counters = &resource.position[1];
    pipeline->tell(counters);
    resource.isObjectStale = false;
    return found;
  }

  void catchUp(Call &call) {
    // A checkpoint from before the first start stands for the beginning of the first.
    startCount() = std::max<uint64_t>(startCount(), 1);
    // As in TensorFlow, a shuffle without seeds has another order after each start.
    Philox seeds(deriveSeeds(call.shared.seed, resource.spec.name, startCount()));
    const uint64_t *counters = &resource.position[1];
    pipeline->seek(call, counters, seeds);
  }

  Resource &resource;
  Memory &memory;
  std::unique_ptr<Dataset> pipeline;
  Buffers storage;
  bool hasData = false;

  Recipe recipe;
  std::vector<int64_t> batchSizes;
};

/// Runs `body(call, iterator)` with the iterator to itself.
template <typename Body>
IngotStatus withIterator(IngotCall *handle, int32_t index, Body body) {
  return runRoutine(handle, [&](Call &call) {
    Resource &resource = *call.shared.resources[index];
    std::lock_guard guard(resource.mutex);
    return body(call, resource.objectOrNew<Iterator>(call.shared.memory));
  });
}

} // namespace

IngotStatus ingot_routine_iterator_start(IngotCall *handle, int32_t resource,
                                         const IngotTensor *inputs, int32_t inputCount,
                                         const IngotResult *, int32_t) {
  return withIterator(handle, resource, [&](Call &, Iterator &iterator) {
    iterator.start(StartInputs(inputs, inputCount));
  });
}

IngotStatus ingot_routine_iterator_is_started(IngotCall *handle, int32_t resource,
                                              const IngotTensor *, int32_t,
                                              const IngotResult *results, int32_t) {
  return withIterator(handle, resource, [&](Call &call, Iterator &iterator) {
    *static_cast<bool *>(call.reserve(results[0])) = iterator.isStarted();
  });
}

IngotStatus ingot_routine_iterator_next(IngotCall *handle, int32_t resource, const IngotTensor *,
                                        int32_t, const IngotResult *results, int32_t resultCount) {
  return withIterator(handle, resource, [&](Call &call, Iterator &iterator) {
    if (iterator.next(call, std::span(results, resultCount)))
      return IngotOk;
    call.error.assign("End of sequence: iterator '");
    call.error.append(call.shared.resources[resource]->spec.name);
    call.error.append("' has no more elements");
    return IngotOutOfRange;
  });
}
