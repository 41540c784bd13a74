// Races, and the synchronization that prevents them.
#include "test/cuda/ptx/tests/Gpu.h"

namespace ingot::ptx {
namespace {

/// The rules within a block are the same in both spaces. %d0 is the generic address of a thread's
/// own word, %d1 that of word (%t xor 1) and %d2 that of word (%t xor 32). All are initialized.
class BlockRaces : public Gpu, public testing::WithParamInterface<const char *> {
protected:
  std::string race(const std::string &body) {
    return run(GetParam() + std::string(R"(
      mad.wide.u32 %d0, %t, 4, %d9; xor.b32 %r9, %t, 1; mad.wide.u32 %d1, %r9, 4, %d9;
      xor.b32 %r9, %t, 32; mad.wide.u32 %d2, %r9, 4, %d9; st.b32 [%d0], 0; bar.sync 0;)") +
                   body,
               {64});
  }
};

INSTANTIATE_TEST_SUITE_P(Shared, BlockRaces, testing::Values("cvta.shared.u64 %d9, tile;"));
INSTANTIATE_TEST_SUITE_P(Global, BlockRaces, testing::Values("mov.b64 %d9, %data;"));

TEST_P(BlockRaces, AThreadDoesNotRaceWithItself) {
  EXPECT_EQ(race("ld.b32 %r0, [%d0]; st.b32 [%d0], 1; st.b8 [%d0+1], 1; ld.b32 %r0, [%d0];"), "");
}

TEST_P(BlockRaces, WritesOfTheSameValueRace) {
  EXPECT_TRUE(mentions(race("st.b32 [%d9], 0;"), "races with a write by thread 0 of the block"));
}

TEST_P(BlockRaces, LanesOfOneWarpRace) {
  EXPECT_TRUE(mentions(race("st.b32 [%d0], 1; ld.b32 %r0, [%d1];"), "a write by thread 1 "));
  EXPECT_TRUE(mentions(race("ld.b32 %r0, [%d1]; st.b32 [%d0], 1;"), "a read by thread 1 "));
}

TEST_P(BlockRaces, AReaderIsRememberedAmongOthers) {
  EXPECT_TRUE(mentions(race("ld.b32 %r0, [%d1]; ld.b32 %r0, [%d0]; st.b32 [%d0], 1;"),
                       "a read by lanes of warp 0"));
  EXPECT_TRUE(mentions(
      race("ld.b32 %r0, [%d9]; bar.warp.sync -1; setp.eq.u32 %p0, %t, 63; @%p0 st.b32 [%d9], 1;"),
      "a read by other threads of the block"));
}

TEST_P(BlockRaces, ABarrierOrdersTheBlock) {
  EXPECT_EQ(race("st.b32 [%d0], 1; bar.sync 0; ld.b32 %r0, [%d2]; bar.sync 0; st.b32 [%d0], 2;"),
            "");
}

TEST_P(BlockRaces, AWarpBarrierOrdersOnlyItsMembers) {
  EXPECT_EQ(race(R"(st.b32 [%d0], 1; bar.warp.sync -1; ld.b32 %r0, [%d1]; bar.warp.sync -1;
                    ld.b32 %r0, [%d0]; st.b32 [%d0], 2;)"),
            "");
  EXPECT_TRUE(mentions(race("st.b32 [%d0], 1; bar.warp.sync -1; ld.b32 %r0, [%d2];"), "races"));
  EXPECT_TRUE(mentions(race(R"(and.b32 %r0, %t, 1; shl.b32 %r0, 0x55555555, %r0; st.b32 [%d0], 1;
                               bar.warp.sync %r0; ld.b32 %r0, [%d1];)"),
                       "races"));
}

TEST_P(BlockRaces, AShuffleOrdersNothing) {
  EXPECT_TRUE(mentions(
      race("st.b32 [%d0], 1; shfl.sync.bfly.b32 %r0, %t, 1, 31, -1; ld.b32 %r0, [%d1];"), "races"));
}

TEST_P(BlockRaces, NeighbouringBytesDoNotRace) {
  std::string bytes = "cvt.u64.u32 %d3, %t; add.u64 %d3, %d3, %d9; st.b8 [%d3], 1;";
  EXPECT_EQ(race(bytes), "");
  EXPECT_TRUE(mentions(race(bytes + "ld.b32 %r0, [%d0];"), "races with a write"));
}

TEST_P(BlockRaces, AtomicsRaceOnlyWithPlainAccesses) {
  std::string atomics = "red.add.u32 [%d9], 1; ld.volatile.b32 %r0, [%d9];";
  EXPECT_EQ(race(atomics + "bar.sync 0; ld.b32 %r0, [%d9];"), "");
  EXPECT_TRUE(mentions(race(atomics + "ld.b32 %r0, [%d9];"), "races with a write"));
}

using Races = Gpu;

TEST_F(Races, ASharedRaceNamesBothLines) {
  std::string fault = run("st.shared.b32 [%slot], 0;\nld.shared.b32 %r0, [tile];", {2});
  EXPECT_TRUE(mentions(fault, "a write by thread 0 of the block on line 10\n  line 11: ld.shared"));
}

TEST_F(Races, AReadIsRememberedThroughALongInterval) {
  EXPECT_TRUE(mentions(run(R"(st.shared.b32 [%slot], 0; bar.sync 0; ld.shared.b32 %r0, [tile];
                              mov.b32 %r1, 0;
                              loop: ld.shared.b32 %r0, [tile+8]; add.u32 %r1, %r1, 1;
                              setp.lt.u32 %p0, %r1, 20000; @%p0 bra loop; st.shared.b32 [%slot], 1;)",
                           {3}),
                       "thread (0, 0, 0): the 4-byte write"));
}

TEST_F(Races, OthersSeeACopyAfterItsWaitAndThenABarrier) {
  std::string copy = "cp.async.ca.shared.global [%slot], [%own], 4;";
  std::string read = "ld.shared.b32 %r0, [tile];";
  EXPECT_EQ(run(copy + "cp.async.wait_all; bar.sync 0;" + read, {64}), "");
  EXPECT_TRUE(mentions(run(copy + "bar.sync 0; cp.async.wait_all;" + read, {64}), "races"));
  EXPECT_TRUE(mentions(run(copy + "cp.async.wait_all; bar.sync 0;" + read + copy, {64}),
                       "races with a read"));
}

TEST_F(Races, BlocksRaceWhicheverComesFirst) {
  std::string first = "setp.eq.u32 %p0, %b, 0;";
  EXPECT_TRUE(mentions(run("st.b32 [%data], 0;", {}, {2}), "a write by another block"));
  EXPECT_TRUE(mentions(run(first + "@%p0 st.b8 [%data+1], 0; ld.b32 %r0, [%data];", {}, {2}),
                       "a write by another block"));
  EXPECT_TRUE(mentions(run(first + "ld.b32 %r0, [%data]; @!%p0 st.b32 [%data], 0;", {}, {2}),
                       "a read by another block"));
}

TEST_F(Races, LaunchesDoNotRace) {
  EXPECT_EQ(run("st.b8 [%own], 1;", {2}), "");
  EXPECT_EQ(run("ld.b64 %d0, [%data];", {2}, {2}), "");
  EXPECT_EQ(run("st.b32 [%own], 1;", {2}), "");
}

TEST_F(Races, GlobalDetectionCanBeTurnedOff) {
  options.detectGlobalRaces = false;
  EXPECT_EQ(run("st.b32 [%data], 0;", {2}, {2}), "");
}

TEST_F(Races, TheLastBlockReadsWhatOthersFenced) {
  auto finish = [&](const std::string &fence) {
    return run("mad.wide.u32 %d0, %b, 4, %data; st.b32 [%d0+4], 1;" + fence +
                   R"(atom.inc.u32 %r0, [%data], 2; setp.eq.u32 %p0, %r0, 2;
                      @%p0 ld.b32 %r0, [%data+4];)",
               {}, {3});
  };
  EXPECT_EQ(finish("membar.gl;"), "");
  EXPECT_TRUE(mentions(finish(""), "a write by another block"));
}

TEST_F(Races, ANonCoherentLoadMayNotFollowAWrite) {
  EXPECT_TRUE(mentions(run("st.b32 [%data], 1; bar.sync 0; ld.global.nc.b32 %r0, [%data];"),
                       "is not coherent"));
}

} // namespace
} // namespace ingot::ptx
