// RUN: ingot-opt %s --ingot-sort-repeated-rows | FileCheck %s

// CHECK-LABEL: @rows_with_gaps_are_sorted
//       CHECK:   ingot.extern "sort"
//   CHECK-NOT:   "unique"
func.func @rows_with_gaps_are_sorted(%rows: tensor<9xi64>) -> (tensor<?xi64>, tensor<?xi64>) {
  %0:2 = ingot.extern "unique"(%rows) {ingot.allows_gaps} : (tensor<9xi64>) -> (tensor<?xi64>, tensor<?xi64>)
  return %0#0, %0#1 : tensor<?xi64>, tensor<?xi64>
}

// CHECK-LABEL: @other_calls_stay
//       CHECK:   ingot.extern "unique"
func.func @other_calls_stay(%rows: tensor<9xi64>) -> (tensor<?xi64>, tensor<?xi64>) {
  %0:2 = ingot.extern "unique"(%rows) : (tensor<9xi64>) -> (tensor<?xi64>, tensor<?xi64>)
  return %0#0, %0#1 : tensor<?xi64>, tensor<?xi64>
}
