#include "runtime/iterators/Dataset.h"

#include "runtime/iterators/Stages.h"

namespace ingot::runtime {

std::unique_ptr<Dataset> Dataset::create(const Json &config, Memory &memory) {
  static constexpr std::pair<std::string_view, StageFactory *> factories[] = {
      {"tensor_slice", makeTensorSlice},
      {"range", makeRange},
      {"batch", makeBatch},
      {"shuffle", makeShuffle},
      {"repeat", makeRepeat},
      {"take", makeTake},
      {"skip", makeSkip},
      {"shard", makeShard},
      {"zip", makeZip},
      // Data in memory gains nothing from prefetching, and a zip of one input changes nothing.
      {"prefetch", makeZip},
  };
  const std::string &kind = config["kind"].text;
  for (auto [name, factory] : factories)
    if (name == kind)
      return factory(config, memory);
  throw Error(IngotInternal, {"the manifest has the unknown dataset kind '", kind, "'"});
}

Dataset::Dataset(const Json &config, Memory &memory) {
  for (const Json &stage : config["inputs"].children)
    inputs.push_back(create(stage, memory));
  for (const Json &argument : config["arguments"].children)
    arguments.push_back(argument.asUnsigned().value_or(0));
}

void Dataset::rewind() {
  ++pass;
  cursor = 0;
  for (const std::unique_ptr<Dataset> &stage : inputs)
    stage->rewind();
}

static_assert(countersPerDataset == 2, "a stage has `pass` and `cursor`");

void Dataset::tell(uint64_t *&counters) const {
  *counters++ = pass;
  *counters++ = cursor;
  for (const std::unique_ptr<Dataset> &stage : inputs)
    stage->tell(counters);
}

void Dataset::seek(Call &call, const uint64_t *&counters, Philox &seeds) {
  pass = *counters++;
  cursor = *counters++;
  for (const std::unique_ptr<Dataset> &stage : inputs)
    stage->seek(call, counters, seeds);
}

void Dataset::unpack(const uint64_t *&recipe, bool isFirst) {
  for (const std::unique_ptr<Dataset> &stage : inputs)
    stage->unpack(recipe, isFirst);
}

void Dataset::deliver(Delivery &delivery) {
  for (const std::unique_ptr<Dataset> &stage : inputs)
    stage->deliver(delivery);
}

} // namespace ingot::runtime
