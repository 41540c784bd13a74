// RUN: ingot-opt %s --ingot-fuse --plan-elide-copies --plan-pack-factors | FileCheck %s
// RUN: ingot-opt %s --ingot-fuse --plan-elide-copies --plan-pack-factors --plan-emit-cpu-kernels \
// RUN:   | FileCheck %s --check-prefix=CODE

!square = tensor<512x512xf32>

// CHECK-LABEL: @a_rectified_factor_is_sparse_if_the_data_say_so
//       CHECK:   plan.kernel [512, 512] attributes {plan.sparse_factors = array<i64: 1>
//  CODE-LABEL: @a_rectified_factor_is_sparse_if_the_data_say_so
//        CODE:   arith.cmpf une, {{.+}} : f32
//        CODE:   scf.if
//        CODE:     plan.tasks
//        CODE:       llvm.intr.cttz
//        CODE:   scf.if
//        CODE:     plan.tasks
func.func @a_rectified_factor_is_sparse_if_the_data_say_so(%a: !square, %b: !square) -> !square {
  %zero = ingot.constant dense<0.0> : !square
  %0 = ingot.max %b, %zero : !square
  %1 = ingot.dot %a [0, 2], %0 [2, 1] : !square, !square -> !square
  return %1 : !square
}

// CHECK-LABEL: @other_factors_are_dense
//   CHECK-NOT:   plan.sparse_factors
func.func @other_factors_are_dense(%a: !square, %b: !square) -> !square {
  %0 = ingot.max %a, %b : !square
  %1 = ingot.dot %0 [0, 2], %b [2, 1] : !square, !square -> !square
  return %1 : !square
}
