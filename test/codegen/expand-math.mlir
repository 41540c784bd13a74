// RUN: ingot-opt %s --plan-expand-math | FileCheck %s

// CHECK-LABEL: @single_precision_gets_a_polynomial
//   CHECK-NOT:   {{math.exp|llvm.call}}
//       CHECK:   math.fma {{.+}} : vector<8xf32>
func.func @single_precision_gets_a_polynomial(%x: vector<8xf32>) -> vector<8xf32> {
  %0 = math.exp %x : vector<8xf32>
  return %0 : vector<8xf32>
}

//   CHECK-LABEL: @double_precision_calls_libm
// CHECK-COUNT-2:   llvm.call @expm1(
func.func @double_precision_calls_libm(%x: vector<2xf64>) -> vector<2xf64> {
  %0 = math.expm1 %x : vector<2xf64>
  return %0 : vector<2xf64>
}
