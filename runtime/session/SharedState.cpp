#include "runtime/session/SharedState.h"

#include "runtime/session/CpuCheck.h"

namespace ingot::runtime {

SharedState::SharedState(std::string_view manifestText, const IngotCode &code, Options chosen)
    : manifest(manifestText), code(code), options(std::move(chosen)),
      seed(options.seed.value_or(manifest.seed)), memory(options.memoryLimit),
      variables(manifest, memory), pool(options.threads, code.scratchBytes) {
  checkCpu(manifest);
  for (const ResourceSpec &spec : manifest.resources)
    resources.push_back(std::make_unique<Resource>(spec));
}

} // namespace ingot::runtime
