// Links hand-written LLVM modules, and loads the results.
#include "compiler/link/Library.h"
#include "compiler/link/Backend.h"
#include "compiler/link/Embedded.h"
#include "compiler/link/ScratchFolder.h"
#include "runtime/Api.h"

#include "llvm/AsmParser/Parser.h"
#include "llvm/IR/Module.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/TargetParser/Triple.h"

#include <dlfcn.h>
#include <gtest/gtest.h>

namespace ingot {
namespace {

/// The entry fetches the addresses of two constants, and a float rounded to bfloat16 and float16.
constexpr const char *probe = R"(
  @first = external hidden constant i8
  @second = external hidden constant i8
  @addresses = internal constant [2 x ptr] [ptr @first, ptr @second]
  @third = internal global float 0x3FD5555560000000
  @entries = internal constant [1 x ptr] [ptr @probe_kernel]
  @ingot_code = hidden constant {ptr, i64, i64} {ptr @entries, i64 0, i64 0}

  declare i32 @ingot_reserve(ptr, ptr, i64)

  define internal i32 @probe_kernel(ptr %call) {
    %fetches.at = getelementptr ptr, ptr %call, i64 2
    %fetches = load ptr, ptr %fetches.at
    %shapes.at = getelementptr ptr, ptr %call, i64 3
    %shapes = load ptr, ptr %shapes.at
    store i64 20, ptr %shapes
    %status = call i32 @ingot_reserve(ptr %call, ptr %fetches, i64 20)
    %data = load ptr, ptr %fetches
    call void @llvm.memcpy(ptr %data, ptr @addresses, i64 16, i1 true)
    %third = load volatile float, ptr @third
    %bfloat = fptrunc float %third to bfloat
    %bfloat.at = getelementptr i8, ptr %data, i64 16
    store bfloat %bfloat, ptr %bfloat.at
    %half = fptrunc float %third to half
    %half.at = getelementptr i8, ptr %data, i64 18
    store half %half, ptr %half.at
    ret i32 %status
  })";

struct Probed {
  const char *first;
  const char *second;
  uint16_t bfloat;
  uint16_t half;
};

class Library : public testing::Test {
protected:
  void TearDown() override {
    if (handle) {
      api->destroy(session);
      dlclose(handle);
    }
  }

  llvm::Error link(llvm::ArrayRef<ConstantData> constants) {
    llvm::LLVMContext context;
    llvm::SMDiagnostic diagnostic;
    std::unique_ptr<llvm::Module> module = llvm::parseAssemblyString(probe, diagnostic, context);
    optimizeModule(*module, target);
    ProgramDescription program{.entries = {{"probe", {}, {{"y", ElementType::UInt8, {{20}}}}}}};
    return writeLibrary(*module, constants, program, target, resolve(path));
  }

  void linkWithConstants() {
    llvm::StringRef first = "abc";
    llvm::StringRef second = "defg";
    llvm::cantFail(link(
        {{"first", {first.begin(), first.end()}}, {"second", {second.begin(), second.end()}}}));
  }

  Probed run() {
    handle = dlopen(path.c_str(), RTLD_NOW);
    api = reinterpret_cast<const IngotApi *(*)()>(dlsym(handle, "ingot_api"))();
    DLTensor fetch{};
    EXPECT_EQ(api->create(nullptr, &session), INGOT_OK);
    EXPECT_EQ(api->run(session, 0, nullptr, 0, &fetch, 1), INGOT_OK);
    return *static_cast<const Probed *>(fetch.data);
  }

  LibraryOutput resolve(llvm::StringRef output) {
    return llvm::cantFail(LibraryOutput::resolve(output, "", target));
  }

  std::string errorOf(llvm::StringRef output) {
    return llvm::toString(LibraryOutput::resolve(output, "", target).takeError());
  }

  /// The oldest CPU has no instructions for 16-bit floats.
  Target target = llvm::cantFail(Target::resolve("native", "")).baseline();
  ScratchFolder folder = llvm::cantFail(ScratchFolder::createBeside(testing::TempDir() + "/any"));
  std::string path = folder.pathOf("libprobe.so");
  void *handle = nullptr;
  const IngotApi *api = nullptr;
  IngotSession *session = nullptr;
};

TEST_F(Library, HoldsConstantsAlignedTo64) {
  linkWithConstants();
  Probed probed = run();
  EXPECT_EQ(std::string(probed.first, 3), "abc");
  EXPECT_EQ(std::string(probed.second, 4), "defg");
  EXPECT_EQ(reinterpret_cast<uintptr_t>(probed.first) % 64, 0U);
  EXPECT_EQ(reinterpret_cast<uintptr_t>(probed.second) % 64, 0U);
}

TEST_F(Library, HasHelpersFor16BitFloats) {
  linkWithConstants();
  Probed probed = run();
  EXPECT_EQ(probed.bfloat, 0x3EAB);
  EXPECT_EQ(probed.half, 0x3555);
}

TEST_F(Library, PutsConstantsLastAndKeepsKernelNames) {
  linkWithConstants();
  auto file = llvm::cantFail(llvm::object::ObjectFile::createObjectFile(path));
  auto addressOf = [](llvm::object::SectionRef section) { return section.getAddress(); };
  auto last = llvm::max_element(file.getBinary()->sections(), [&](auto left, auto right) {
    return addressOf(left) < addressOf(right);
  });
  EXPECT_EQ(llvm::cantFail(last->getName()), constantSection);
  EXPECT_TRUE(llvm::any_of(file.getBinary()->symbols(), [](llvm::object::SymbolRef symbol) {
    return llvm::cantFail(symbol.getName()) == "probe_kernel";
  }));
}

TEST_F(Library, FailedLinkLeavesNothingBehind) {
  EXPECT_TRUE(llvm::StringRef(llvm::toString(link({}))).starts_with("cannot link the library"));
  std::error_code error;
  EXPECT_TRUE(llvm::sys::fs::directory_iterator(folder.pathOf(""), error) ==
              llvm::sys::fs::directory_iterator());
}

TEST_F(Library, TakesItsNamesFromThePath) {
  auto namesOf = [&](llvm::StringRef output) {
    LibraryOutput names = resolve(output);
    return names.headerPath + " " + names.prefix;
  };
  EXPECT_EQ(namesOf("./libnet.so"), "./net.h net");
  EXPECT_EQ(namesOf("libnet.so.1.2"), "net.h net");
  EXPECT_EQ(namesOf("my-net.v2.so"), "my-net.v2.h my_net_v2");
  EXPECT_EQ(namesOf("lib3d.so"), "3d.h model_3d");
  EXPECT_EQ(namesOf("lib.so"), "lib.h lib");
}

TEST_F(Library, RefusesPathsThatItCannotReplace) {
  EXPECT_EQ(errorOf("."), "cannot write '.': it is a folder");
  EXPECT_EQ(errorOf("/dev/null"), "cannot write '/dev/null': it is not a regular file");
  EXPECT_EQ(errorOf("absent/a.so"), "cannot write 'absent/a.so': there is no folder 'absent'");
  EXPECT_EQ(errorOf("a.h"),
            "cannot write 'a.h': the header gets that name; call the library libNAME.so");
}

TEST_F(Library, NeedsARuntimeForItsArchitecture) {
  const char *foreign = target.triple().isX86() ? "aarch64-linux-gnu" : "x86_64-linux-gnu";
  target = llvm::cantFail(Target::resolve("native", foreign));
  if (!embeddedLinkInputs(target.triple()).empty())
    GTEST_SKIP() << "this build has both runtimes";
  EXPECT_TRUE(llvm::StringRef(errorOf("a.so")).contains("has no runtime for it"));
}

} // namespace
} // namespace ingot
