// A function that a routine calls in the middle of an entry, such as that of a MapDataset. It is
// compiled as an entry is, and so needs feeds, temporaries and fetches of its own.
#pragma once

#include "runtime/Manifest.h"
#include "runtime/memory/Memory.h"

#include <span>

namespace ingot::runtime {

class Call;

/// Each session has one for each function. Functions are not recursive, so one is enough.
class Function {
public:
  Function(const EntrySpec &spec, const IngotCode &code, Memory &memory);

  /// Where the caller puts the arguments that come before the last `count`.
  std::span<const IngotResult> placesBefore(size_t count) const {
    return std::span(arguments.places).first(arguments.places.size() - count);
  }

  /// Returns the results, which last until the next run. Throws if the function fails.
  std::span<const IngotTensor> run(Call &call, std::span<const IngotTensor> lastArguments);

  void release() noexcept;

  const EntrySpec &spec;

private:
  struct Tensors {
    Tensors(const std::vector<TensorSpec> &specs, Memory &memory);

    /// Points the views at the buffers as they are now.
    void updateViews();

    Buffers buffers;
    /// The sizes of all of them, one after another.
    std::vector<int64_t> shapes;
    std::vector<IngotResult> places;
    std::vector<IngotTensor> views;
  };

  IngotEntry code;
  Tensors arguments;
  Tensors results;
  Buffers temporaries;
};

} // namespace ingot::runtime
