// Turns --cpu and --triple into one of LLVM's target machines.
#include "compiler/link/Target.h"

#include "compiler/text/Suggestions.h"
#include "compiler/text/Text.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/Triple.h"

#include <mutex>

using namespace llvm;

namespace ingot {

static const llvm::Target &backEndFor(const Triple &triple) {
  static std::once_flag initialized;
  std::call_once(initialized, [] {
    InitializeAllTargetInfos();
    InitializeAllTargets();
    InitializeAllTargetMCs();
    InitializeAllAsmPrinters();
  });
  std::string error;
  const llvm::Target *backEnd = TargetRegistry::lookupTarget(triple, error);
  assert(backEnd && "LLVM was built without a supported architecture");
  return *backEnd;
}

static Triple hostTriple() { return Triple(sys::getProcessTriple()); }

static bool isSupported(const Triple &triple) {
  bool knownArchitecture = is_contained({Triple::x86_64, Triple::aarch64}, triple.getArch());
  return knownArchitecture && triple.isOSLinux() && triple.getEnvironment() == Triple::GNU;
}

static StringRef baselineCpu(const Triple &triple) { return triple.isX86() ? "x86-64" : "generic"; }

/// A virtual machine may hide features that its CPU's name promises, so each is spelt out.
static std::string hostFeatures() {
  std::vector<std::string> features;
  for (const auto &[name, isPresent] : sys::getHostCPUFeatures())
    features.push_back(((isPresent ? "+" : "-") + name).str());
  sort(features);
  return join(features, ",");
}

/// LLVM would only warn about an unknown CPU, and abort on a 32-bit one.
static Error checkCpu(const Triple &triple, StringRef cpu) {
  auto describe = [&](StringRef name) {
    return std::unique_ptr<MCSubtargetInfo>(
        backEndFor(triple).createMCSubtargetInfo(triple, name, ""));
  };
  std::unique_ptr<MCSubtargetInfo> baseline = describe(baselineCpu(triple));
  if (!baseline->isCPUStringValid(cpu)) {
    NearestName nearest(cpu);
    nearest.consider("native");
    for (const SubtargetSubTypeKV &known : baseline->getAllProcessorDescriptions())
      nearest.consider(known.Key);
    return createStringError("unknown CPU " + quote(cpu) + " for " + triple.getArchName() +
                             nearest.hint());
  }
  if (triple.isX86() && !describe(cpu)->checkFeatures("+64bit"))
    return createStringError("the CPU " + quote(cpu) + " cannot run 64-bit code");
  return Error::success();
}

Expected<Target> Target::resolve(StringRef cpu, StringRef tripleName) {
  Triple triple = tripleName.empty() ? hostTriple() : Triple(Triple::normalize(tripleName));
  if (!isSupported(triple))
    return createStringError("unsupported triple " + quote(tripleName) +
                             "; the choices are x86_64-linux-gnu and aarch64-linux-gnu");

  if (cpu != "native") {
    if (Error error = checkCpu(triple, cpu))
      return error;
    return Target(triple, cpu, "");
  }
  // This machine says nothing about another architecture's CPUs.
  if (triple.getArch() != hostTriple().getArch())
    return Target(triple, baselineCpu(triple), "");
  return Target(triple, sys::getHostCPUName(), hostFeatures());
}

Target::Target(const Triple &triple, StringRef cpu, StringRef features) {
  TargetOptions options;
  options.AllowFPOpFusion = FPOpFusion::Standard; // fuses llvm.fmuladd, and nothing else
  targetMachine.reset(backEndFor(triple).createTargetMachine(
      triple, cpu, features, options, Reloc::PIC_, CodeModel::Small, CodeGenOptLevel::Default));
}

const Triple &Target::triple() const { return targetMachine->getTargetTriple(); }

StringRef Target::cpu() const { return targetMachine->getTargetCPU(); }

bool Target::hasFeature(StringRef name) const { return is_contained(features(), name); }

std::vector<std::string> Target::features() const {
  std::vector<std::string> names;
  for (const SubtargetFeatureKV &feature :
       targetMachine->getMCSubtargetInfo()->getEnabledProcessorFeatures())
    names.emplace_back(feature.Key);
  return names;
}

int Target::vectorBytes() const {
  if (hasFeature("avx512f"))
    return 64;
  return hasFeature("avx") ? 32 : 16;
}

int Target::vectorRegisterCount() const {
  return triple().isAArch64() || hasFeature("avx512f") ? 32 : 16;
}

int Target::cacheBytes() const {
  constexpr int kilobyte = 1024;
  if (triple().isAArch64())
    return cpu().starts_with("neoverse") || cpu().starts_with("apple") ? 1024 * kilobyte
                                                                       : 512 * kilobyte;
  if (cpu() == "icelake-client" || cpu() == "rocketlake")
    return 512 * kilobyte;
  if (hasFeature("avx512f") || hasFeature("avxvnni"))
    return 1024 * kilobyte;
  return cpu().starts_with("znver") ? 512 * kilobyte : 256 * kilobyte;
}

Target Target::baseline() const { return Target(triple(), baselineCpu(triple()), ""); }

} // namespace ingot
