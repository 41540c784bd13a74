// Branches, calls, barriers and the operations of a warp.
#include "test/cuda/ptx/tests/Gpu.h"

namespace ingot::ptx {
namespace {

using Control = Gpu;
using Words = std::vector<uint32_t>;

TEST_F(Control, ThreadsKnowWhereTheyAre) {
  ASSERT_EQ(run(R"(mov.u32 %r1, %tid.z; mov.u32 %r2, %ctaid.y; setp.ne.u32 %p0, %r2, 2;
                   mov.u32 %r3, %laneid; setp.ne.or.u32 %p0, %r3, 17, %p0; @%p0 ret;
                   mov.u32 %r2, %tid.y; mov.u32 %r3, %nctaid.y; mov.u32 %r4, %lanemask_lt;
                   st.v4.b32 [%data], {%t, %r2, %r1, %r3}; st.b32 [%data+16], %r4;)",
                {3, 2, 4}, {1, 3}),
            "");
  EXPECT_EQ(words(5), Words({2, 1, 2, 3, 0x1FFFF}));
}

TEST_F(Control, LanesMeetAfterALoopWhoseExitComesFirst) {
  ASSERT_EQ(run(R"(mov.b32 %r0, 0; bra loop;
                   done: redux.sync.add.u32 %r1, %r0, -1; st.b32 [%own], %r1; ret;
                   loop: add.u32 %r0, %r0, 1; setp.gt.u32 %p0, %r0, %t; @%p0 bra done; bra loop;)",
                {32}),
            "");
  EXPECT_EQ(words(32), Words(32, 32 * 33 / 2));
}

TEST_F(Control, AGuardedWriteKeepsTheValueOfTheLastIteration) {
  ASSERT_EQ(run(R"(mov.b32 %r0, 0;
                   loop: setp.eq.u32 %p0, %r0, 0; @%p0 mov.b32 %r1, 7; st.b32 [%own], %r1;
                   add.u32 %r2, %r0, 1; mov.b32 %r0, %r2; @%p0 bra loop;)"),
            "");
  EXPECT_EQ(words(1), Words{7});
}

TEST_F(Control, IndexedBranch) {
  std::string body = R"(table: .branchtargets one, two, one; brx.idx %t, table;
                        one: st.b32 [%own], 1; ret; two: st.b32 [%own], 2;)";
  ASSERT_EQ(run(body, {3}), "");
  EXPECT_EQ(words(3), Words({1, 2, 1}));
  EXPECT_TRUE(mentions(run(body, {4}), "thread (3, 0, 0): the branch index is out of range"));
}

TEST_F(Control, CallsPassParameters) {
  ASSERT_EQ(load(moduleAround(R"(setp.ne.u32 %p0, %t, 1;
                                 { .param .b32 in; .param .b32 out; st.param.b32 [in], %t;
                                   @%p0 call (out), twice, (in); ld.param.b32 %r0, [out]; }
                                 selp.b32 %r0, %r0, 100, %p0; st.b32 [%own], %r0;)",
                              R"(.func (.param .b32 y) twice(.param .b32 x) { .reg .b32 %r0;
                                   ld.param.b32 %r0, [x]; add.u32 %r0, %r0, %r0;
                                   st.param.b32 [y], %r0; ret; })")),
            "");
  ASSERT_EQ(launch("test", {}, {4}, {data}), "");
  EXPECT_EQ(words(4), Words({0, 100, 4, 6}));
}

TEST_F(Control, Shuffles) {
  auto shuffled = [&](const std::string &instruction) {
    EXPECT_EQ(run(instruction + "; @!%p0 add.u32 %r0, %r0, 100; st.b32 [%own], %r0;", {32}), "");
    return words(8);
  };
  // Segments of four lanes.
  EXPECT_EQ(shuffled("shfl.sync.up.b32 %r0|%p0, %t, 1, 0x1C00, -1"),
            Words({100, 0, 1, 2, 104, 4, 5, 6}));
  EXPECT_EQ(shuffled("shfl.sync.down.b32 %r0|%p0, %t, 2, 0x1C1F, -1"),
            Words({2, 3, 102, 103, 6, 7, 106, 107}));
  EXPECT_EQ(shuffled("shfl.sync.bfly.b32 %r0|%p0, %t, 4, 0x1C1F, -1"),
            Words({100, 101, 102, 103, 0, 1, 2, 3}));
  EXPECT_EQ(shuffled("shfl.sync.idx.b32 %r0|%p0, %t, 5, 0x1C1F, -1"),
            Words({1, 1, 1, 1, 5, 5, 5, 5}));
}

TEST_F(Control, EachTeamVotesAlone) {
  auto result = [&](const std::string &code) {
    EXPECT_EQ(run("setp.lt.u32 %p1, %t, 2; selp.b32 %r9, 3, 12, %p1; setp.ne.u32 %p2, %t, 0;" +
                      code + "; st.b32 [%own], %r0;",
                  {4}),
              "");
    return words(4);
  };
  EXPECT_EQ(result("vote.sync.ballot.b32 %r0, %p2, %r9"), Words({2, 2, 12, 12}));
  EXPECT_EQ(result("vote.sync.all.pred %p0, %p2, %r9; selp.b32 %r0, 1, 0, %p0"),
            Words({0, 0, 1, 1}));
  EXPECT_EQ(result("vote.sync.any.pred %p0, !%p2, %r9; selp.b32 %r0, 1, 0, %p0"),
            Words({1, 1, 0, 0}));
  EXPECT_EQ(result("redux.sync.max.s32 %r0, %t, %r9"), Words({1, 1, 3, 3}));
  EXPECT_EQ(result("and.b32 %r1, %t, 1; match.any.sync.b32 %r0, %r1, 15"), Words({5, 10, 5, 10}));
  EXPECT_EQ(result("mov.b32 %r0, 0; @%p2 activemask.b32 %r0"), Words({0, 14, 14, 14}));
}

TEST_F(Control, BarriersCountAcrossWarps) {
  ASSERT_EQ(run(R"(setp.lt.u32 %p0, %t, 40; bar.red.popc.u32 %r0, 0, %p0;
                   bar.red.and.pred %p1, 0, %p0; bar.red.or.pred %p2, 0, !%p0;
                   @%p1 add.u32 %r0, %r0, 100; @%p2 add.u32 %r0, %r0, 1000; st.b32 [%own], %r0;)",
                {70}),
            "");
  EXPECT_EQ(words(70), Words(70, 1040));
}

TEST_F(Control, ABarrierThatSomeThreadsSkipIsAFault) {
  EXPECT_TRUE(mentions(run("setp.lt.u32 %p0, %t, 32; @%p0 bar.sync 0;", {64}),
                       "divergent barrier: thread 32 of the block has exited"));
}

TEST_F(Control, OnlyAnUnalignedBarrierMayBeInTwoPlaces) {
  auto twice = [&](const std::string &barrier) {
    return run("setp.lt.u32 %p0, %t, 5; @%p0 bra other;" + barrier + "ret;\nother:" + barrier, {8});
  };
  EXPECT_TRUE(mentions(twice("bar.sync 0;"), "divergent barrier: thread 0 of the block waits on"));
  EXPECT_EQ(twice("barrier.sync 0;"), "");
}

TEST_F(Control, NamedLanesMustReachAWarpOperation) {
  EXPECT_TRUE(mentions(run("setp.lt.u32 %p0, %t, 16; @%p0 bar.warp.sync -1; bar.sync 0;", {32}),
                       "it names the lanes 0xffff0000, which do not reach it"));
  EXPECT_TRUE(mentions(run("bar.warp.sync 1;", {2}), "the mask 0x1 omits the lane itself"));
}

TEST_F(Control, AShuffleMayNameLanesThatExitedButNotReadThem) {
  std::string halfWarp = "setp.ge.u32 %p0, %t, 16; @%p0 ret;";
  EXPECT_EQ(run(halfWarp + "shfl.sync.bfly.b32 %r0, %t, 8, 31, -1;", {32}), "");
  EXPECT_TRUE(mentions(run(halfWarp + "shfl.sync.bfly.b32 %r0, %t, 16, 31, -1;", {32}),
                       "it reads lane 16, which takes no part"));
}

TEST_F(Control, MatrixInstructionsNeedAWholeWarp) {
  EXPECT_TRUE(mentions(run("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r0}, [tile];", {16}),
                       "it needs all 32 lanes"));
}

TEST_F(Control, AFaultNamesItsPlace) {
  EXPECT_EQ(
      run("setp.eq.u32 %p0, %t, 33; setp.eq.and.u32 %p0, %b, 1, %p0;\n\t@%p0 \ttrap;", {64}, {2}),
      "kernel test, block (1, 0, 0), thread (33, 0, 0): trap\n  line 11: @%p0 trap;");
}

} // namespace
} // namespace ingot::ptx
