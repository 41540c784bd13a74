// `sed` turns the attribute back into lines. None of these kernels needs libdevice.
// DEFINE: %{lines} = sed 's/\\0A/\n/g; s/\\09/ /g'
// RUN: ingot-opt %s --plan-emit-gpu-kernels --plan-compile-gpu-kernels=libdevice=%t.missing \
// RUN:   | %{lines} | FileCheck %s
// RUN: ingot-opt %s --plan-emit-gpu-kernels --plan-compile-gpu-kernels=architecture=90 \
// RUN:   | %{lines} | FileCheck %s --check-prefix=HOPPER

//  CHECK: .version 7.0
//  CHECK: .target sm_80
// HOPPER: .version 7.8
// HOPPER: .target sm_90

func.func @kernels() {
  %x = plan.buffer feed 0 {plan.gpu}
  %y = plan.buffer fetch 0 {plan.gpu}

  // CHECK-LABEL: .entry kernel0_exact_arithmetic(
  //       CHECK:   .maxntid 256
  //       CHECK:   ld.global.nc
  //       CHECK:   mul.rn.f32
  //       CHECK:   add.rn.f32
  //       CHECK:   div.rn.f32
  //       CHECK:   sqrt.rn.f32
  //       CHECK:   cvt.rni.f32.f32
  plan.kernel [10] attributes {plan.gpu} {
    %at = plan.index [0, 1]
    %0 = plan.load %x[%at] : f32
    %1 = ingot.mul %0, %0 : f32
    %2 = ingot.add %1, %0 : f32
    %3 = ingot.div %2, %0 : f32
    %4 = ingot.sqrt %3 : f32
    %5 = ingot.round %4 : f32
    plan.store %5, %y[%at] : f32
  } loc("exact_arithmetic")

  // CHECK-LABEL: .entry kernel1_fits_32_bits(
  //   CHECK-NOT:   {{mul.hi.u64|mul.lo.s64|mad.lo.s64}}
  //       CHECK:   ret;
  plan.kernel [1000, 999] attributes {plan.gpu} {
    %from = plan.index [0, 1003, 1]
    %value = plan.load %x[%from] : f32
    %to = plan.index [0, 999, 1]
    plan.store %value, %y[%to] : f32
  } loc("fits_32_bits")

  // CHECK-LABEL: .entry kernel2_needs_64_bits(
  //       CHECK:   mul.hi.u64
  //       CHECK:   ret;
  plan.kernel [10000000, 999] attributes {plan.gpu} {
    %from = plan.index [0, 1003, 1]
    %value = plan.load %x[%from] : f32
    %to = plan.index [0, 999, 1]
    plan.store %value, %y[%to] : f32
  } loc("needs_64_bits")

  // Few points, far apart.
  // CHECK-LABEL: .entry kernel3_long_strides(
  //       CHECK:   {{.+}}.{{[su]64}} {{.+}} 12000000000
  plan.kernel [10] attributes {plan.gpu} {
    %from = plan.index [0, 3000000000]
    %value = plan.load %x[%from] : f32
    %to = plan.index [0, 1]
    plan.store %value, %y[%to] : f32
  } loc("long_strides")

  //   CHECK-LABEL: .entry kernel4_stays_inside(
  // CHECK-COUNT-3:   ld.global.nc.b32
  //     CHECK-NOT: gpu.module
  plan.kernel [] attributes {plan.gpu} {
    %first = plan.index [0]
    %second = plan.index [1]
    %third = plan.index [2]
    %0 = plan.load %x[%first] : f32
    %1 = plan.load %x[%second] : f32
    %2 = plan.load %x[%third] : f32
    %3 = ingot.add %0, %1 : f32
    %4 = ingot.add %3, %2 : f32
    plan.store %4, %y[%first] : f32
  } loc("stays_inside")
  return
}
