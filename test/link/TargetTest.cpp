// Tests how --cpu and --triple are understood, and what the back end makes of them.
#include "compiler/link/Target.h"
#include "compiler/link/Backend.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/AsmParser/Parser.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/Triple.h"

#include <gtest/gtest.h>

namespace ingot {
namespace {

constexpr const char *x86 = "x86_64-linux-gnu";
constexpr const char *arm = "aarch64-linux-gnu";

Target resolve(const char *cpu, const char *triple) {
  return llvm::cantFail(Target::resolve(cpu, triple));
}

std::string errorOf(const char *cpu, const char *triple) {
  return llvm::toString(Target::resolve(cpu, triple).takeError());
}

bool assemblyHas(llvm::StringRef text, llvm::StringRef source, const Target &target) {
  llvm::LLVMContext context;
  llvm::SMDiagnostic diagnostic;
  std::unique_ptr<llvm::Module> module = llvm::parseAssemblyString(source, diagnostic, context);
  optimizeModule(*module, target);
  llvm::SmallString<0> assembly;
  llvm::raw_svector_ostream out(assembly);
  emitAssembly(*module, target, out);
  return assembly.str().contains(text);
}

TEST(Target, KnowsItsVectorRegisters) {
  auto registersOf = [](const char *cpu, const char *triple) {
    Target target = resolve(cpu, triple);
    return std::pair(target.vectorRegisterCount(), target.vectorBytes());
  };
  EXPECT_EQ(registersOf("x86-64", x86), std::pair(16, 16));
  EXPECT_EQ(registersOf("x86-64-v3", x86), std::pair(16, 32));
  EXPECT_EQ(registersOf("skylake-avx512", x86), std::pair(32, 64));
  EXPECT_EQ(registersOf("neoverse-n1", arm), std::pair(32, 16));
}

TEST(Target, BaselineDropsTheOptionalFeatures) {
  Target target = resolve("x86-64-v3", x86);
  EXPECT_TRUE(target.hasFeature("fma"));
  EXPECT_FALSE(target.baseline().hasFeature("fma"));
}

TEST(Target, ResolvesNative) {
  Target target = resolve("native", "");
  EXPECT_NE(target.cpu(), "native");
  EXPECT_EQ(target.triple().getArch(), llvm::Triple(llvm::sys::getProcessTriple()).getArch());
}

TEST(Target, ExplainsWhatItRefuses) {
  EXPECT_EQ(errorOf("haswel", x86), "unknown CPU 'haswel' for x86_64; did you mean 'haswell'?");
  EXPECT_EQ(errorOf("pentium4", x86), "the CPU 'pentium4' cannot run 64-bit code");
  EXPECT_EQ(errorOf("native", "x86_64-linux-musl"),
            "unsupported triple 'x86_64-linux-musl'; the choices are x86_64-linux-gnu and "
            "aarch64-linux-gnu");
}

TEST(Backend, FusesOnlyWhereAsked) {
  constexpr const char *apart = R"(
    define float @f(float %a, float %b, float %c) {
      %product = fmul float %a, %b
      %sum = fadd float %product, %c
      ret float %sum
    })";
  constexpr const char *together = R"(
    define float @f(float %a, float %b, float %c) {
      %sum = call float @llvm.fmuladd(float %a, float %b, float %c)
      ret float %sum
    })";
  for (const Target &target : {resolve("x86-64-v3", x86), resolve("generic", arm)}) {
    EXPECT_FALSE(assemblyHas("fmadd", apart, target));
    EXPECT_TRUE(assemblyHas("fmadd", together, target));
  }
}

TEST(Backend, UsesTheFullVectorWidth) {
  constexpr const char *source = R"(
    define void @f(ptr %p) {
      %x = load <16 x float>, ptr %p
      %y = fmul <16 x float> %x, %x
      store <16 x float> %y, ptr %p
      ret void
    })";
  EXPECT_TRUE(assemblyHas("zmm", source, resolve("skylake-avx512", x86)));
}

} // namespace
} // namespace ingot
