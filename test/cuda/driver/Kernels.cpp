// Checks modules and launches as the real driver does.
#include "test/cuda/driver/Kernels.h"

#include "test/cuda/driver/Failure.h"

#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

namespace ingot::driver {

/// That of CUDA 13.0.
constexpr int newestPtxVersion = 90;

uint32_t Function::maxThreads() const {
  std::optional<ptx::Dim3> bound =
      kernel->requiredThreads ? kernel->requiredThreads : kernel->maxThreads;
  return bound ? std::min<uint64_t>(bound->count(), maxBlockThreads) : maxBlockThreads;
}

/// The name comes from the text, so a module that many tests load is kept once.
static void dump(std::string_view text, const std::filesystem::path &folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  std::filesystem::path draft = folder / concatenate(getpid(), ".part");
  std::ofstream file(draft);
  file << text;
  file.close();
  size_t hash = std::hash<std::string_view>{}(text);
  std::filesystem::rename(draft, folder / concatenate(std::hex, hash, ".ptx"), error);
  requireValue(file.good() && !error, "cannot write into ", folder);
}

std::shared_ptr<ptx::Module> loadModule(std::string_view text, const Settings &settings,
                                        Memory &memory) {
  if (!settings.dumpFolder.empty())
    dump(text, settings.dumpFolder);
  std::string error;
  std::shared_ptr<ptx::Module> module = ptx::Module::load(text, memory.contents, error);
  if (!module)
    fail(CUDA_ERROR_INVALID_PTX, error);
  if (module->version() > newestPtxVersion)
    fail(CUDA_ERROR_UNSUPPORTED_PTX_VERSION, "the module's .version is newer than the driver");
  bool isExact = module->isArchitectureSpecific();
  if (isExact ? module->target() != settings.capability : module->target() > settings.capability)
    fail(CUDA_ERROR_INVALID_PTX, "a GPU of sm_", settings.capability, " cannot run .target sm_",
         module->target(), isExact ? "a" : "");
  for (const ptx::Kernel &kernel : module->kernels()) {
    if (kernel.parameterBytes > maxParameterBytes)
      fail(CUDA_ERROR_INVALID_PTX, kernel.name, " has ", kernel.parameterBytes,
           " bytes of parameters, and the limit is ", maxParameterBytes);
  }
  return module;
}

static std::string describe(ptx::Dim3 sizes) {
  return concatenate(sizes.x, 'x', sizes.y, 'x', sizes.z);
}

static bool fits(ptx::Dim3 sizes, ptx::Dim3 limits) {
  return std::min({sizes.x, sizes.y, sizes.z}) > 0 && sizes.x <= limits.x && sizes.y <= limits.y &&
         sizes.z <= limits.z;
}

static void checkLimits(const Launch &launch) {
  const Function &function = launch.function;
  requireValue(fits(launch.grid, {maxGridWidth, maxGridHeightAndDepth, maxGridHeightAndDepth}),
               launch.name, " cannot have a grid of ", describe(launch.grid));
  requireValue(fits(launch.block, {maxBlockThreads, maxBlockThreads, maxBlockDepth}) &&
                   launch.block.count() <= function.maxThreads(),
               launch.name, " cannot have blocks of ", describe(launch.block), ": it takes 1 to ",
               function.maxThreads(), " threads, at most ", maxBlockDepth, " deep");
  if (std::optional<ptx::Dim3> required = function.kernel->requiredThreads)
    requireValue(launch.block == *required, launch.name, " requires blocks of ",
                 describe(*required), ", not ", describe(launch.block));
  requireValue(launch.dynamicSharedBytes <= function.maxDynamicSharedBytes, launch.name,
               " asks for ", launch.dynamicSharedBytes,
               " bytes of dynamic shared memory, and its attribute allows ",
               function.maxDynamicSharedBytes);
}

static std::vector<std::byte> packParameters(const ptx::Kernel &kernel, void **pointers) {
  requireValue(pointers || kernel.parameters.empty(), kernel.name, " is given no parameters");
  std::vector<std::byte> bytes(kernel.parameterBytes);
  for (size_t i = 0; i < kernel.parameters.size(); ++i) {
    requireValue(pointers[i] != nullptr, "parameter ", i, " of ", kernel.name, " is null");
    std::memcpy(&bytes[kernel.parameters[i].offset], pointers[i], kernel.parameters[i].size);
  }
  return bytes;
}

static std::vector<std::byte> copyParameterBuffer(const ptx::Kernel &kernel, void **extra) {
  const std::byte *buffer = nullptr;
  size_t size = 0;
  for (; addressOf(extra[0]) != CU_LAUNCH_PARAM_END_AS_INT; extra += 2) {
    if (addressOf(extra[0]) == CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT)
      buffer = static_cast<const std::byte *>(extra[1]);
    else if (addressOf(extra[0]) == CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT)
      size = pointee(static_cast<size_t *>(extra[1]));
    else
      fail(CUDA_ERROR_INVALID_VALUE, "`extra` holds an unknown key");
  }
  requireValue(buffer || size == 0, "`extra` has a size and no buffer");
  if (size != kernel.parameterBytes)
    fail(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, kernel.name, " takes ", kernel.parameterBytes,
         " bytes of parameters, not ", size);
  return {buffer, buffer + size};
}

Launch makeLaunch(const Function &function, const CUDA_KERNEL_NODE_PARAMS &request) {
  requireValue(!request.kernelParams || !request.extra, "both kernelParams and extra are given");
  const ptx::Kernel &kernel = *function.kernel;
  Launch launch{function,
                kernel.name,
                {request.gridDimX, request.gridDimY, request.gridDimZ},
                {request.blockDimX, request.blockDimY, request.blockDimZ},
                request.sharedMemBytes,
                request.extra ? copyParameterBuffer(kernel, request.extra)
                              : packParameters(kernel, request.kernelParams)};
  checkLimits(launch);
  return launch;
}

} // namespace ingot::driver
