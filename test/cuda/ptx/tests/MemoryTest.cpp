// Loads and stores in every state space, and the faults of a single access.
#include "test/cuda/ptx/tests/Gpu.h"

namespace ingot::ptx {
namespace {

using Memory = Gpu;
using Words = std::vector<uint32_t>;

TEST_F(Memory, NarrowLoadsExtendToTheirRegister) {
  ASSERT_EQ(run(R"(st.b32 [%data], 0x8281; ld.s8 %d0, [%data]; ld.v2.u8 {%h0, %h1}, [%data];
                   st.b64 [%data+8], %d0; st.v2.b16 [%data+4], {%h1, %h0}; st.b8 [%data+3], %d0;)"),
            "");
  EXPECT_EQ(words(4), Words({0x81008281, 0x00810082, 0xFFFFFF81, 0xFFFFFFFF}));
}

TEST_F(Memory, OneGenericAccessReachesThreeSpaces) {
  ASSERT_EQ(run(R"(.local .b32 mine; cvta.local.u64 %d0, mine; cvta.shared.u64 %d1, %slot;
                   setp.eq.u32 %p0, %t, 0; setp.eq.u32 %p1, %t, 1;
                   selp.b64 %d2, %d0, %own, %p0; selp.b64 %d2, %d1, %d2, %p1;
                   add.u32 %r0, %t, 5; st.b32 [%d2], %r0;
                   @%p0 ld.local.b32 %r1, [mine]; @%p1 ld.shared.b32 %r1, [%slot];
                   or.pred %p0, %p0, %p1; @%p0 st.global.b32 [%own], %r1;)",
                {3}),
            "");
  EXPECT_EQ(words(3), Words({5, 6, 7}));
}

TEST_F(Memory, ModuleVariablesHaveTheirInitializers) {
  ASSERT_EQ(load(moduleAround(R"(ld.const.b32 %r0, [table+4]; ld.const.b32 %r1, [table+8];
                                 st.v2.b32 [%data], {%r0, %r1};)",
                              ".const .align 4 .f32 table[3] = {0f00000007, 1.0};")),
            "");
  ASSERT_EQ(launch("test", {}, {}, {data}), "");
  EXPECT_EQ(words(2), Words({0x3F800000, 0}));
  EXPECT_EQ(module->findVariable("table")->size, 12u);
}

TEST_F(Memory, DynamicSharedMemoryHasTheLaunchsSize) {
  ASSERT_EQ(
      load(moduleAround("st.shared.b32 [extra+96], 1;", ".extern .shared .align 16 .b8 extra[];")),
      "");
  options.dynamicSharedBytes = 100;
  EXPECT_EQ(launch("test", {}, {}, {data}), "");
  options.dynamicSharedBytes = 96;
  EXPECT_TRUE(mentions(launch("test", {}, {}, {data}), "is out of bounds"));
}

TEST_F(Memory, Atomics) {
  ASSERT_EQ(run(R"(red.add.u32 [%data], %t; neg.s32 %r0, %t; red.global.min.s32 [%data+4], %r0;
                   atom.inc.u32 %r0, [%data+8], 9; atom.add.f32 %r0, [%data+12], 0.5;
                   add.u32 %r1, %t, 1; atom.cas.b32 %r0, [%data+16], 0, %r1;)",
                {33}, {2}),
            "");
  EXPECT_EQ(words(5), Words({32 * 33, 0xFFFFFFE0, 6, 0x42040000, 1}));
}

TEST_F(Memory, OutOfBounds) {
  EXPECT_TRUE(mentions(run("st.global.b32 [%own], 0;", {129}),
                       "is out of bounds: it is at offset 512 of an allocation of 512 bytes"));
  EXPECT_TRUE(mentions(run("ld.global.b8 %h0, [%data+-1];"), "it is at offset -1"));
  EXPECT_TRUE(mentions(run("mov.b64 %d0, 0; ld.b32 %r0, [%d0];"),
                       "the 4-byte read at global address 0x0 is out of bounds"));
  for (const char *body :
       {"st.shared.b32 [tile+512], 0;", "ld.shared.b32 %r0, [tile+-4];",
        ".shared .b32 next[8]; st.shared.b32 [next], 0; st.shared.b32 [tile+512], 0;",
        "add.u64 %d0, %slot, 0x100000000; st.shared.b32 [%d0], 0;",
        ".local .b32 mine[2]; st.local.b32 [mine+8], 0;", "ld.param.b32 %r0, [argument+8];"})
    EXPECT_TRUE(mentions(run(body), "is out of bounds")) << body;
}

TEST_F(Memory, AVectorMayNotStraddleTheEnd) {
  data = upload(Words(3));
  EXPECT_TRUE(mentions(run("ld.v4.b32 {%r0, %r1, %r2, %r3}, [%data];"), "is out of bounds"));
}

TEST_F(Memory, ReleasedMemoryIsGone) {
  memory.release(data);
  upload(Words(128));
  EXPECT_TRUE(mentions(run("st.b32 [%data], 0;"), "no allocation is near it"));
}

TEST_F(Memory, Misaligned) {
  for (const char *body :
       {"ld.global.v4.b32 {%r0, %r1, %r2, %r3}, [%data+8];", "st.shared.b64 [tile+4], 0;",
        ".local .b32 mine[2]; st.local.b32 [mine+2], 0;", "red.add.u32 [%data+1], 1;",
        ".shared .align 4 .b32 loose[4]; st.shared.b64 [loose], 0;",
        "cp.async.cg.shared.global [tile], [%data+4], 16;"})
    EXPECT_TRUE(mentions(run(body), "is misaligned")) << body;
}

TEST_F(Memory, EveryByteMustHaveBeenWritten) {
  data = memory.allocate(16);
  for (const char *body : {"st.b16 [%data], 0; st.b8 [%data+2], 0; ld.b32 %r0, [%data];",
                           "st.shared.b8 [tile], 0; ld.shared.b16 %h0, [tile];",
                           "red.add.u32 [%data+8], 1;", "red.shared.add.u32 [tile], 1;"})
    EXPECT_TRUE(mentions(run(body), "reads uninitialized memory")) << body;
}

TEST_F(Memory, ABlockDoesNotInheritSharedMemory) {
  EXPECT_TRUE(mentions(
      run("setp.eq.u32 %p0, %b, 0; @%p0 st.shared.b32 [tile], 0; ld.shared.b32 %r0, [tile];", {},
          {2}),
      "block (1, 0, 0)"));
}

TEST_F(Memory, CopiesCarryInitialization) {
  DeviceAddress partial = memory.allocate(8);
  uint16_t pattern = 0x0201;
  ASSERT_TRUE(memory.fill(partial, &pattern, 2, 3));
  ASSERT_TRUE(memory.copy(data, partial, 8));
  EXPECT_EQ(memory.firstUninitialized(data, 512), data + 6);
  EXPECT_EQ(words(2), Words({0x02010201, 0xFFFF0201}));
  EXPECT_FALSE(memory.copy(data, partial, 9));
}

TEST_F(Memory, OnlyMappedHostMemoryIsReachable) {
  Words host = {1, 2};
  data = reinterpret_cast<DeviceAddress>(host.data());
  std::string body = "ld.b32 %r0, [%data]; st.b32 [%data+4], %r0;";
  memory.mapHost(host.data(), 8);
  EXPECT_EQ(run(body), "");
  EXPECT_EQ(host, Words({1, 1}));
  memory.unmapHost(host.data());
  EXPECT_TRUE(mentions(run(body), "is out of bounds"));
}

TEST_F(Memory, AnObserverHearsOfGlobalAccesses) {
  std::vector<std::tuple<DeviceAddress, size_t, bool>> heard;
  options.observeAccess = [&](DeviceAddress address, size_t size, bool isWrite) {
    heard.emplace_back(address - data, size, isWrite);
  };
  ASSERT_EQ(run("ld.b16 %h0, [%data+2]; st.b64 [%data+8], 0;"), "");
  EXPECT_EQ(heard, decltype(heard)({{2, 2, false}, {8, 8, true}}));
}

TEST_F(Memory, TrafficShowsStridesAndBankConflicts) {
  options.measureTraffic = true;
  ASSERT_EQ(run(R"(ld.global.b32 %r0, [%own]; st.shared.b32 [%slot], 0;
                   mad.wide.u32 %d0, %t, 12, %own; mad.wide.u32 %d1, %t, 12, %slot; bar.sync 0;
                   ld.global.b32 %r0, [%d0]; st.shared.b32 [%d1], 0;
                   st.shared.v4.b32 [%d1], {%t, %t, %t, %t};)",
                {32}),
            "");
  auto figures = [](Traffic traffic) { return std::pair<int, int>(traffic.actual, traffic.ideal); };
  EXPECT_EQ(figures(statistics.globalSectors[10]), std::pair(4, 4));
  EXPECT_EQ(figures(statistics.globalSectors[12]), std::pair(16, 4));
  EXPECT_EQ(figures(statistics.sharedTurns[10]), std::pair(1, 1));
  EXPECT_EQ(figures(statistics.sharedTurns[12]), std::pair(4, 1));
  EXPECT_EQ(figures(statistics.sharedTurns[13]), std::pair(4, 4));
}

TEST_F(Memory, AnAsynchronousCopyFillsWithZeros) {
  data = upload(Words{0x11111111, 0x22222222, 0x33333333, 0x44444444});
  ASSERT_EQ(run(R"(cp.async.cg.shared.global [tile], [%data], 16, 6;
                   cp.async.ca.shared.global [tile+16], [%data+64], 4, 0; cp.async.wait_all;
                   ld.shared.v4.b32 {%r0, %r1, %r2, %r3}, [tile]; ld.shared.b32 %r3, [tile+16];
                   st.v4.b32 [%data], {%r0, %r1, %r2, %r3};)"),
            "");
  EXPECT_EQ(words(4), Words({0x11111111, 0x2222, 0, 0}));
}

TEST_F(Memory, AnAsynchronousCopyArrivesWithTheWaitForItsGroup) {
  std::string copies = R"(cp.async.ca.shared.global [tile], [%data], 4; cp.async.commit_group;
                          cp.async.ca.shared.global [tile+4], [%data], 4; cp.async.commit_group;
                          cp.async.ca.shared.global [tile+8], [%data], 4;)";
  EXPECT_EQ(run(copies + "cp.async.wait_group 1; ld.shared.b32 %r0, [tile];"), "");
  for (const char *rest : {"bar.sync 0; ld.shared.b32 %r0, [tile];", "st.shared.b32 [tile], 0;",
                           "cp.async.wait_group 1; ld.shared.b32 %r0, [tile+4];",
                           "cp.async.wait_group 0; ld.shared.b32 %r0, [tile+8];"})
    EXPECT_TRUE(mentions(run(copies + rest), "comes before the wait for a cp.async")) << rest;
}

} // namespace
} // namespace ingot::ptx
