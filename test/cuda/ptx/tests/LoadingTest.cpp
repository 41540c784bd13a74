// What a loaded module says of itself, and the errors for text that cannot be loaded.
#include "test/cuda/ptx/tests/Gpu.h"

namespace ingot::ptx {
namespace {

using Loading = Gpu;

TEST_F(Loading, DescribesItsKernels) {
  ASSERT_EQ(load(R"(.version 8.3 /* two
                    lines */ .target sm_90a .address_size 64
                    .shared .align 8 .b8 used[20]; .shared .b8 unused[100];
                    .visible .entry k(.param .u8 a, .param .u64 .ptr .global .align 16 b,
                                      .param .align 4 .b8 c[6]) .maxntid 64, 2 .minnctapersm 2
                    { .shared .b32 own; st.shared.b8 [used], 0; } // The end.)"),
            "");
  EXPECT_EQ(module->version(), 83);
  EXPECT_EQ(module->target(), 90);
  EXPECT_TRUE(module->isArchitectureSpecific());
  const Kernel &kernel = module->kernels().at(0);
  EXPECT_EQ(kernel.parameters.at(1).offset, 8u);
  EXPECT_EQ(kernel.parameters.at(2).size, 6u);
  EXPECT_EQ(kernel.parameterBytes, 22u);
  EXPECT_EQ(kernel.staticSharedBytes, 28u);
  EXPECT_EQ(kernel.maxThreads, (Dim3{64, 2}));
  EXPECT_FALSE(kernel.requiredThreads);
}

TEST_F(Loading, AnErrorNamesItsLine) {
  EXPECT_EQ(run("\nfrob.b32 %r0;"), "line 11: unknown instruction 'frob.b32'");
}

TEST_F(Loading, RejectsBadStatements) {
  std::pair<const char *, const char *> cases[] = {
      {"add.odd.s32 %r0, 1, 2;", "has the unknown modifier .odd"},
      {"add.s8 %h0, 1, 2;", "unknown instruction 'add.s8'"},
      {"add.s32 %r0, 1;", "takes 3 operands, not 2"},
      {"add.s32 %r0, %d0, 1;", "has a source of the wrong type"},
      {"add.s32 %d0, 1, 1;", "has a result of the wrong type"},
      {"mov.u32 %tid.x, 1;", "needs a register for its result"},
      {"mov.b32 %r10, 1;", "unknown name '%r10'"},
      {"ld.v2.b32 %r0, [%data];", "needs 2 elements in operand 1"},
      {"ld.global.b32 %r0, [tile];", "names a variable of another state space"},
      {"bra nowhere;", "unknown label 'nowhere'"},
      {"here: here:", "the label 'here' is defined twice"},
      {"@%r0 ret;", "a guard must be a predicate"},
      {"call __nv_expf;", "the function '__nv_expf' is not defined"},
      {"bar.sync 1, 64;", "is known only as a barrier of the whole block"},
      {".shared .b8 big[49000];", "more than 49152 bytes of static shared memory"},
      {"{", "the text ends too early"},
  };
  for (auto [body, message] : cases)
    EXPECT_TRUE(mentions(run(body), message)) << body;
}

TEST_F(Loading, RejectsRecursion) {
  EXPECT_TRUE(mentions(load(moduleAround("call again;", ".func again() { call again; }")),
                       "braces and calls nest more than 64 deep"));
}

TEST_F(Loading, NoPrefixOfAKernelLoads) {
  std::string text = moduleAround("ld.v2.b32 {%r0, %r1}, [%data+8];");
  for (size_t length = text.find(".entry") + 1; length < text.rfind('}'); ++length)
    EXPECT_NE(load(text.substr(0, length)), "") << length;
}

TEST_F(Loading, AModuleTakesItsVariablesWithIt) {
  size_t before = memory.allocatedBytes();
  EXPECT_NE(load(moduleAround("frob;", ".global .b32 counter;")), "");
  EXPECT_EQ(load(moduleAround("", ".global .b32 counter;")), "");
  EXPECT_EQ(memory.allocatedBytes(), before + 4);
  module.reset();
  EXPECT_EQ(memory.allocatedBytes(), before);
}

} // namespace
} // namespace ingot::ptx
