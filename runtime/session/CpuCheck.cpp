#include "runtime/session/CpuCheck.h"

#include "runtime/support/Error.h"

#include <algorithm>

#if defined(__x86_64__)
#include <cpuid.h>
#else
#include <sys/auxv.h>
#endif

namespace ingot::runtime {
namespace {

#if defined(__x86_64__)

enum Register : uint8_t { Eax, Ebx, Ecx, Edx };

/// The bits of XCR0 that say that the system saves a set of registers.
enum SavedState : uint8_t { Xmm = 0, Ymm = 0x06, Zmm = 0xE6 };

struct Feature {
  std::string_view name;
  uint32_t leaf;
  uint8_t subleaf;
  Register answer;
  uint8_t bit;
  SavedState state = Xmm;
};

constexpr uint32_t extendedLeaf = 0x80000001;

constexpr Feature features[] = {
    {"sse3", 1, 0, Ecx, 0},
    {"ssse3", 1, 0, Ecx, 9},
    {"fma", 1, 0, Ecx, 12, Ymm},
    {"cx16", 1, 0, Ecx, 13},
    {"sse4.1", 1, 0, Ecx, 19},
    {"sse4.2", 1, 0, Ecx, 20},
    {"movbe", 1, 0, Ecx, 22},
    {"popcnt", 1, 0, Ecx, 23},
    {"avx", 1, 0, Ecx, 28, Ymm},
    {"f16c", 1, 0, Ecx, 29, Ymm},
    {"bmi", 7, 0, Ebx, 3},
    {"avx2", 7, 0, Ebx, 5, Ymm},
    {"bmi2", 7, 0, Ebx, 8},
    {"avx512f", 7, 0, Ebx, 16, Zmm},
    {"avx512dq", 7, 0, Ebx, 17, Zmm},
    {"avx512ifma", 7, 0, Ebx, 21, Zmm},
    {"avx512cd", 7, 0, Ebx, 28, Zmm},
    {"avx512bw", 7, 0, Ebx, 30, Zmm},
    {"avx512vl", 7, 0, Ebx, 31, Zmm},
    {"avx512vbmi", 7, 0, Ecx, 1, Zmm},
    {"avx512vbmi2", 7, 0, Ecx, 6, Zmm},
    {"gfni", 7, 0, Ecx, 8},
    {"avx512vnni", 7, 0, Ecx, 11, Zmm},
    {"avx512bitalg", 7, 0, Ecx, 12, Zmm},
    {"avx512vpopcntdq", 7, 0, Ecx, 14, Zmm},
    {"avx512fp16", 7, 0, Edx, 23, Zmm},
    {"avxvnni", 7, 1, Eax, 4, Ymm},
    {"avx512bf16", 7, 1, Eax, 5, Zmm},
    {"avxifma", 7, 1, Eax, 23, Ymm},
    {"avxvnniint8", 7, 1, Edx, 4, Ymm},
    {"avxneconvert", 7, 1, Edx, 5, Ymm},
    {"lzcnt", extendedLeaf, 0, Ecx, 5},
    {"sse4a", extendedLeaf, 0, Ecx, 6},
    {"xop", extendedLeaf, 0, Ecx, 11, Ymm},
    {"fma4", extendedLeaf, 0, Ecx, 16, Ymm},
    {"tbm", extendedLeaf, 0, Ecx, 21},
};

bool cpuidHas(const Feature &feature) {
  unsigned answers[4] = {};
  __get_cpuid_count(feature.leaf, feature.subleaf, &answers[Eax], &answers[Ebx], &answers[Ecx],
                    &answers[Edx]);
  return answers[feature.answer] >> feature.bit & 1;
}

bool systemSaves(SavedState state) {
  if (!cpuidHas({"osxsave", 1, 0, Ecx, 27}))
    return false;
  uint32_t saved = 0;
  asm volatile("xgetbv" : "=a"(saved) : "c"(0) : "edx");
  return (saved & state) == state;
}

bool isPresent(const Feature &feature) {
  return cpuidHas(feature) && (feature.state == Xmm || systemSaves(feature.state));
}

#else

/// A bit of the hardware capabilities that Linux gives an AArch64 process.
struct Feature {
  std::string_view name;
  unsigned long word;
  uint8_t bit;
};

constexpr Feature features[] = {
    {"neon", AT_HWCAP, 1},     {"lse", AT_HWCAP, 8},        {"fullfp16", AT_HWCAP, 9},
    {"rdm", AT_HWCAP, 12},     {"complxnum", AT_HWCAP, 14}, {"sha3", AT_HWCAP, 17},
    {"dotprod", AT_HWCAP, 20}, {"sve", AT_HWCAP, 22},       {"fp16fml", AT_HWCAP, 23},
    {"sve2", AT_HWCAP2, 1},    {"i8mm", AT_HWCAP2, 13},     {"bf16", AT_HWCAP2, 14},
};

bool isPresent(const Feature &feature) { return getauxval(feature.word) >> feature.bit & 1; }

#endif

} // namespace

bool cpuHas(std::string_view name) {
  const Feature *feature = std::ranges::find(features, name, &Feature::name);
  return feature != std::end(features) && isPresent(*feature);
}

void checkCpu(const Manifest &manifest) {
  std::string missing;
  for (const std::string &name : manifest.cpuFeatures) {
    const Feature *feature = std::ranges::find(features, name, &Feature::name);
    if (feature != std::end(features) && !isPresent(*feature))
      missing += join({missing.empty() ? "" : ", ", name});
  }
  if (!missing.empty())
    throw Error(IngotFailedPrecondition,
                {"this library was compiled for the CPU '", manifest.cpuName,
                 "', and this one lacks ", missing, "; compile it again with another --cpu"});
}

} // namespace ingot::runtime
