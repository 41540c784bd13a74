#include "runtime/session/Resource.h"

#include "runtime/support/Error.h"

namespace ingot::runtime {

static size_t countDatasets(const Json &config) {
  size_t count = 1;
  for (const Json &input : config["inputs"].children)
    count += countDatasets(input);
  return count;
}

static size_t positionSize(const ResourceSpec &spec) {
  if (spec.kind == "random_stream")
    return 1;
  if (spec.kind == "iterator")
    return 1 + countersPerDataset * countDatasets(spec.config);
  throw Error(IngotInternal, {"the manifest has the unknown resource kind '", spec.kind, "'"});
}

Resource::Resource(const ResourceSpec &spec) : spec(spec), position(positionSize(spec)) {}

} // namespace ingot::runtime
