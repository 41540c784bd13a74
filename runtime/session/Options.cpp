#include "runtime/session/Options.h"

#include "runtime/support/Error.h"
#include "runtime/support/Json.h"

#include <algorithm>

namespace ingot::runtime {

[[noreturn]] static void refuse(const Json &option, std::string_view expected) {
  throw Error(IngotInvalidArgument, {"the option '", option.key, "' must be ", expected});
}

static uint64_t readUnsigned(const Json &option) {
  std::optional<uint64_t> value = option.asUnsigned();
  if (!value)
    refuse(option, "an integer from 0 to 2^64 - 1");
  return *value;
}

/// An amount beyond `highest` might as well be `highest`.
static int64_t readAmount(const Json &option, int64_t highest) {
  return static_cast<int64_t>(std::min<uint64_t>(readUnsigned(option), highest));
}

static bool readBool(const Json &option) {
  if (option.kind != Json::Kind::True && option.kind != Json::Kind::False)
    refuse(option, "true or false");
  return option.kind == Json::Kind::True;
}

static bool isPath(const Json &path) {
  return path.kind == Json::Kind::String && path.text.find('\0') == std::string::npos;
}

static std::vector<FileSource> readFiles(const Json &option) {
  constexpr std::string_view expected = R"(of the form {"SOURCE": ["PATH", ...]})";
  if (option.kind != Json::Kind::Object)
    refuse(option, expected);
  std::vector<FileSource> sources;
  for (const Json &source : option.children) {
    if (source.kind != Json::Kind::Array || !std::ranges::all_of(source.children, isPath))
      refuse(option, expected);
    sources.push_back({source.key});
    for (const Json &path : source.children)
      sources.back().paths.push_back(path.text);
  }
  return sources;
}

static bool readGpuOption(const Json &option, Options &options) {
  if (option.key == "gpu")
    options.gpu = readAmount(option, INT64_MAX);
  else if (option.key == "gpu_feeds")
    options.gpuFeeds = readBool(option);
  else if (option.key == "gpu_fetches")
    options.gpuFetches = readBool(option);
  else if (option.key == "gpu_stream")
    options.gpuStream = readUnsigned(option);
  else
    return false;
  return true;
}

static void readOption(const Json &option, Options &options) {
  if (option.key == "threads")
    options.threads = readAmount(option, Options::threadLimit);
  else if (option.key == "seed")
    options.seed = readUnsigned(option);
  else if (option.key == "timeout_ms")
    options.timeoutMilliseconds = readAmount(option, INT64_MAX);
  else if (option.key == "memory_limit")
    options.memoryLimit = readAmount(option, Memory::unlimited);
  else if (option.key == "files")
    options.files = readFiles(option);
  else if (option.key == "profile")
    options.profile = readBool(option);
  else if (readGpuOption(option, options))
    options.gpuOption = option.key;
  else
    throw Error(IngotInvalidArgument,
                {"unknown option '", option.key,
                 "'; the options are threads, seed, timeout_ms, memory_limit, files and profile, "
                 "and for a GPU gpu, gpu_feeds, gpu_fetches and gpu_stream"});
}

Options Options::parse(const char *json) {
  Options options;
  if (!json)
    return options;
  Json object = Json::parse(json, "the options are not valid JSON");
  if (object.kind != Json::Kind::Object)
    throw Error(IngotInvalidArgument, {"the options must be a JSON object"});
  for (const Json &option : object.children)
    readOption(option, options);
  // A fetch may always be fed to the next call.
  options.gpuFeeds |= options.gpuFetches;
  return options;
}

} // namespace ingot::runtime
