// RUN: ingot-opt %s --plan-expand-math | FileCheck %s

// CHECK-LABEL: @both_precisions_get_polynomials
//   CHECK-NOT:   {{math.exp|llvm.call}}
//       CHECK:   llvm.intr.fmuladd{{.+}} -> vector<8xf32>
//   CHECK-NOT:   {{math.exp|llvm.call}}
//       CHECK:   llvm.intr.fmuladd{{.+}} -> vector<2xf64>
func.func @both_precisions_get_polynomials(%x: vector<8xf32>, %y: vector<2xf64>)
    -> (vector<8xf32>, vector<2xf64>) {
  %0 = math.exp %x : vector<8xf32>
  %1 = math.expm1 %y : vector<2xf64>
  return %0, %1 : vector<8xf32>, vector<2xf64>
}

//   CHECK-LABEL: @only_huge_angles_call_libm
//         CHECK:   %[[ANY:.+]] = vector.reduction <or>
//         CHECK:   scf.if %[[ANY]]
// CHECK-COUNT-2:     llvm.call @sinf(
func.func @only_huge_angles_call_libm(%x: vector<2xf32>) -> vector<2xf32> {
  %0 = math.sin %x : vector<2xf32>
  return %0 : vector<2xf32>
}

//   CHECK-LABEL: @powers_in_double_precision_call_libm
// CHECK-COUNT-2:   llvm.call @pow(
func.func @powers_in_double_precision_call_libm(%x: vector<2xf64>) -> vector<2xf64> {
  %0 = math.powf %x, %x : vector<2xf64>
  return %0 : vector<2xf64>
}

//   CHECK-LABEL: @only_polynomials_fuse_their_products
// CHECK-COUNT-2:   llvm.intr.fmuladd
//    CHECK-NEXT:   arith.mulf
//    CHECK-NEXT:   arith.addf
func.func @only_polynomials_fuse_their_products(%x: f32, %y: f32) -> f32 {
  %c = arith.constant 0.3 : f32
  %0 = arith.mulf %c, %x : f32
  %1 = arith.addf %0, %c : f32
  %2 = arith.mulf %1, %x : f32
  %3 = arith.addf %2, %c : f32
  %4 = arith.mulf %3, %y : f32
  %5 = arith.addf %4, %c : f32
  return %5 : f32
}

// CHECK-LABEL: @a_gaussian_cannot_overflow
//   CHECK-NOT:   arith.cmpf ogt
//       CHECK:   return
func.func @a_gaussian_cannot_overflow(%x: vector<8xf32>) -> vector<8xf32> {
  %0 = arith.mulf %x, %x : vector<8xf32>
  %1 = arith.negf %0 : vector<8xf32>
  %2 = math.exp %1 : vector<8xf32>
  return %2 : vector<8xf32>
}
