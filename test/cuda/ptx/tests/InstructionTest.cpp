// What single instructions give at their edges. The expected values follow from the PTX ISA.
#include "test/cuda/ptx/tests/Gpu.h"

#include <cfenv>

namespace ingot::ptx {
namespace {

class Instructions : public Gpu {
protected:
  struct Case {
    /// Leaves its result in register 0 of the width that is checked.
    std::string code;
    uint64_t expected;
  };

  void check(std::string_view store, std::initializer_list<Case> cases) {
    for (const auto &[code, expected] : cases) {
      // A whole warp and a part of one take different paths.
      for (uint32_t threads : {32, 3}) {
        std::string body = code + "; setp.ne.u32 %p9, %t, 2; @%p9 ret; st.b64 [%data], 0; ";
        ASSERT_EQ(run(body.append(store), {threads}), "") << code;
        EXPECT_EQ(download<uint64_t>(data)[0], expected) << code;
      }
    }
  }
  void check1(std::initializer_list<Case> cases) {
    check("selp.b32 %r0, 1, 0, %p0; st.b32 [%data], %r0;", cases);
  }
  void check16(std::initializer_list<Case> cases) { check("st.b16 [%data], %h0;", cases); }
  void check32(std::initializer_list<Case> cases) { check("st.b32 [%data], %r0;", cases); }
  void check64(std::initializer_list<Case> cases) { check("st.b64 [%data], %d0;", cases); }
};

TEST_F(Instructions, IntegerArithmetic) {
  check16({{"mul.lo.u16 %h0, 65535, 65535", 1},
           {"mul.hi.s16 %h0, -2, 3", 0xFFFF},
           {"add.s16 %h1, 32767, 1; min.s16 %h0, %h1, 0", 0x8000},
           {"sub.s16 %h1, 0, 1; shr.u16 %h0, %h1, 8", 0xFF}});
  check32(
      {{"mul.hi.u32 %r0, 0xFFFFFFFF, 0xFFFFFFFF", 0xFFFFFFFE},
       {"mad.hi.s32 %r0, -1, 1, 5", 4},
       {"mul.wide.s16 %r0, -300, 300", 0xFFFEA070},
       {"div.s32 %r0, -7, 2", 0xFFFFFFFD},
       {"rem.s32 %r0, -7, 2", 0xFFFFFFFF},
       {"div.s32 %r0, 0x80000000, -1", 0x80000000},
       {"div.u32 %r0, 7, 0xFFFFFFFF", 0},
       {"mov.b32 %r1, 0; div.u32 %r0, 7, %r1", 0xFFFFFFFF},
       {"abs.s32 %r0, 0x80000000", 0x80000000},
       {"add.sat.s32 %r0, 0x7FFFFFFF, 1", 0x7FFFFFFF},
       {"sad.s32 %r0, -3, 4, 10", 17},
       {"mov.b32 %r1, 0x0001FFFF; add.s16x2 %r0, %r1, %r1", 0x0002FFFE},
       {"mov.b32 %r1, 0x0001FFFF; mov.b32 %r2, 0x00050005; min.relu.s16x2 %r0, %r1, %r2", 0x10000},
       {"min.relu.s32 %r0, -4, 3", 0},
       {"max.u32 %r0, -1, 1", 0xFFFFFFFF}});
  check64({{"mul.hi.s64 %d0, -1, 2", ~0ull},
           {"mul.hi.u64 %d0, -1, 2", 1},
           {"mad.wide.s32 %d0, -1, 2, 0x100000000", 0xFFFFFFFE}});
}

TEST_F(Instructions, CarryChains) {
  check32({{"add.cc.u32 %r1, -1, 1; addc.cc.u32 %r1, -1, 0; addc.u32 %r0, 5, 0", 6},
           {"sub.cc.u32 %r1, 0, 1; subc.cc.u32 %r1, 0, 0; subc.u32 %r0, 5, 0", 4},
           {"mad.lo.cc.u32 %r1, -1, -1, -1; madc.hi.u32 %r0, -1, -1, 0", 0xFFFFFFFF}});
  check64({{"add.cc.u64 %d1, -1, 1; addc.u64 %d0, 0, 0", 1}});
}

TEST_F(Instructions, Bits) {
  check32({{"shl.b32 %r0, 1, 32", 0},
           {"shr.s32 %r0, -8, 100", 0xFFFFFFFF},
           {"shf.l.wrap.b32 %r0, 0x80000000, 1, 33", 3},
           {"shf.r.clamp.b32 %r0, 1, 2, 40", 2},
           {"bfe.u32 %r0, 0xABCD, 4, 8", 0xBC},
           {"bfe.s32 %r0, 0xABCD, 4, 8", 0xFFFFFFBC},
           {"bfe.s32 %r0, 0x80000000, 28, 8", 0xFFFFFFF8},
           {"bfe.s32 %r0, -1, 4, 0", 0},
           {"bfi.b32 %r0, 0x1FF, 0xA000000B, 4, 8", 0xA0000FFB},
           {"prmt.b32 %r0, 0x33221180, 0x77665544, 0x8741", 0xFF774411},
           {"lop3.b32 %r0, 0xF0, 0xCC, 0xAA, 0x1A", 0x1A},
           {"clz.b64 %r0, 1", 63},
           {"popc.b64 %r0, -1", 64},
           {"brev.b32 %r0, 6", 0x60000000},
           {"bfind.s32 %r0, -16", 3},
           {"bfind.shiftamt.u32 %r0, 0", 0xFFFFFFFF},
           {"szext.clamp.s32 %r0, 0x1F, 5", 0xFFFFFFFF},
           {"cnot.b32 %r0, 0", 1}});
}

TEST_F(Instructions, PackingAndUnpacking) {
  check64(
      {{"mov.b16 %h1, -1; mov.b16 %h2, 2; mov.b64 %d0, {%h1, %h2, %h2, %h1}", 0xFFFF00020002FFFF},
       {"mov.b32 %r1, 1; mov.b32 %r2, 2; mov.b64 %d0, {%r1, %r2}", 0x200000001}});
  check16({{"mov.b32 %r1, 0x12345678; mov.b32 {_, %h0}, %r1", 0x1234}});
}

TEST_F(Instructions, FloatRounding) {
  check32({{"add.rn.f32 %r0, 1.0, 0f33800000", 0x3F800000},
           {"add.rp.f32 %r0, 1.0, 0f00000001", 0x3F800001},
           {"sub.rz.f32 %r0, 1.0, 0f00000001", 0x3F7FFFFF},
           {"sub.rm.f32 %r0, 1.0, 1.0", 0x80000000},
           {"div.rz.f32 %r1, 1.0, 3.0; div.rn.f32 %r0, 1.0, 3.0; sub.s32 %r0, %r0, %r1", 1},
           {"fma.rn.f32 %r0, 0f3F800001, 0f3F800001, 0fBF800002", 0x28800000}});
  check64({{"sqrt.rm.f64 %d0, 2.0", 0x3FF6A09E667F3BCC},
           {"rcp.approx.ftz.f64 %d0, 3.0", 0x3FD5555500000000}});
}

TEST_F(Instructions, FloatSpecialValues) {
  check32({{"mul.f32 %r0, 0f00800000, 0.5", 0x00400000},
           {"mul.ftz.f32 %r0, 0f80800000, 0.5", 0x80000000},
           {"mul.ftz.f32 %r0, 0f00400000, 4.0", 0},
           {"sub.f32 %r0, 0f7F800000, 0f7F800000", 0x7FFFFFFF},
           {"add.sat.f32 %r0, 0f7FC00000, 1.0", 0},
           {"min.f32 %r0, 0f7FC00000, 1.0", 0x3F800000},
           {"max.f32 %r0, 1.0, 0f7FC00000", 0x3F800000},
           {"max.NaN.f32 %r0, 1.0, 0f7FC00000", 0x7FFFFFFF},
           {"min.f32 %r0, 0f00000000, 0f80000000", 0x80000000},
           {"max.f32 %r0, 0f80000000, 0f00000000", 0},
           {"copysign.f32 %r0, -1.0, 2.0", 0xC0000000},
           {"div.approx.f32 %r0, 0f7F000000, 0f7F000000", 0},
           {"ex2.approx.ftz.f32 %r0, -130.0", 0}});
}

TEST_F(Instructions, TheCallersRoundingIsNeitherUsedNorChanged) {
  std::fesetround(FE_UPWARD);
  check32({{"add.f32 %r0, 1.0, 0f00000001", 0x3F800000}});
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  std::fesetround(FE_TONEAREST);
}

TEST_F(Instructions, HalfArithmetic) {
  check16({{"mov.b16 %h1, 0x7BFF; add.f16 %h0, %h1, %h1", 0x7C00},
           {"mov.b16 %h1, 0x0001; add.f16 %h0, %h1, %h1", 0x0002},
           {"mov.b16 %h1, 0x0200; add.ftz.f16 %h0, %h1, %h1", 0},
           {"mov.b16 %h1, 0xBC00; mov.b16 %h2, 0; fma.rn.relu.f16 %h0, %h1, %h2, %h1", 0},
           // The product lies halfway between two values, and the tiny addend decides.
           {"mov.b16 %h1, 0x3F88; mov.b16 %h2, 0x0080; fma.rn.bf16 %h0, %h1, %h1, %h2", 0x3F91},
           {"mov.b16 %h1, 0x3F88; mov.b16 %h2, 0x8080; fma.rn.bf16 %h0, %h1, %h1, %h2", 0x3F90}});
  check32({{"mov.b32 %r1, 0x4000C200; mul.f16x2 %r0, %r1, %r1", 0x44004880},
           {"mov.b32 %r1, 0x4000C040; neg.bf16x2 %r0, %r1", 0xC0004040}});
}

TEST_F(Instructions, IntegerConversions) {
  check32({{"cvt.s32.s8 %r0, 0x180", 0xFFFFFF80},
           {"cvt.sat.u8.s32 %r0, 300", 255},
           {"cvt.sat.s32.u64 %r0, -1", 0x7FFFFFFF},
           {"cvt.rni.s32.f32 %r0, 2.5", 2},
           {"cvt.rmi.s32.f32 %r0, -0.5", 0xFFFFFFFF},
           {"cvt.rzi.s32.f32 %r0, 3e9", 0x7FFFFFFF},
           {"cvt.rzi.u32.f32 %r0, -5.0", 0},
           {"cvt.rzi.s32.f32 %r0, 0f7FC00000", 0},
           {"cvt.rzi.s32.f64 %r0, 0d7FF8000000000000", 0x80000000},
           {"cvt.rp.f32.s32 %r0, 16777217", 0x4B800001},
           {"cvt.rz.f32.u64 %r0, -1", 0x5F7FFFFF},
           {"cvt.rm.f32.u32 %r0, 0", 0}});
  check64({{"mov.b64 %d1, 0x1FFFF; cvt.s64.s16 %d0, %d1", ~0ull},
           {"cvt.rzi.u64.f64 %d0, 1e19", 10000000000000000000u}});
}

TEST_F(Instructions, FloatConversions) {
  check16({{"cvt.rn.f16.f32 %h0, 65520.0", 0x7C00},
           {"cvt.rz.f16.f32 %h0, 1e9", 0x7BFF},
           {"cvt.rp.f16.f32 %h0, 1e-30", 0x0001},
           {"cvt.rm.f16.f32 %h0, -1.0001", 0xBC01},
           {"cvt.rn.bf16.f32 %h0, 0f3F818000", 0x3F82},
           {"cvt.rn.bf16.f32 %h0, 0fFF800001", 0x7FFF},
           // Rounding these twice would land on a tie.
           {"cvt.rn.f16.f64 %h0, 0d3FF0020000000001", 0x3C01},
           {"cvt.rn.bf16.u64 %h0, 0x8080000000000001", 0x5F01},
           {"mov.b16 %h1, 0x4100; cvt.rni.f16.f16 %h0, %h1", 0x4000}});
  check32({{"cvt.rn.f16x2.f32 %r0, 1.0, 2.0", 0x3C004000},
           {"mov.b16 %h1, 1; cvt.f32.f16 %r0, %h1", 0x33800000},
           {"mov.b16 %h1, 0xC040; cvt.f32.bf16 %r0, %h1", 0xC0400000},
           {"cvt.rz.f32.f64 %r0, 1e300", 0x7F7FFFFF},
           {"cvt.sat.f32.f32 %r0, 7.0", 0x3F800000},
           {"cvt.rna.tf32.f32 %r0, 0fBF801000", 0xBF802000}});
}

TEST_F(Instructions, Comparisons) {
  check1({{"setp.ne.f32 %p0, 0f7FC00000, 1.0", 0},
          {"setp.neu.f32 %p0, 0f7FC00000, 1.0", 1},
          {"setp.geu.f32 %p0, 0.5, 1.0", 0},
          {"setp.gtu.f64 %p0, 0d7FF8000000000000, 1.0", 1},
          {"setp.eq.ftz.f32 %p0, 0f00000001, 0.0", 1},
          {"setp.gt.s16 %p0, -1, 1", 0},
          {"setp.hi.u16 %p0, -1, 1", 1},
          {"setp.lt.s32 %p1|%p0, 1, 2", 0},
          {"mov.pred %p1, 0; setp.lt.and.s32 %p0, 1, 2, !%p1", 1},
          {"mov.b32 %r1, 0x3C00BC00; mov.b32 %r2, 0; setp.gt.f16x2 %p1|%p0, %r1, %r2", 1},
          {"mov.pred %p1, -1; not.pred %p2, %p1; xor.pred %p0, %p1, %p2", 1},
          {"testp.subnormal.f32 %p0, 0f00000001", 1},
          {"testp.finite.f64 %p0, 0d7FF0000000000000", 0}});
  check32(
      {{"set.lt.f32.s32 %r0, 1, 2", 0x3F800000},
       {"mov.b32 %r1, 0x3C00BC00; mov.b32 %r2, 0; set.gt.u32.f16x2 %r0, %r1, %r2", 0xFFFF0000}});
}

} // namespace
} // namespace ingot::ptx
