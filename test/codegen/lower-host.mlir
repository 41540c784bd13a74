// RUN: ingot-opt %s --plan-lower-host | FileCheck %s

// CHECK-LABEL: func.func @entry0
//  CHECK-SAME:   (%[[CALL:.+]]: !llvm.ptr) -> i32
//       CHECK:   %[[STATUS:.+]] = llvm.call @ingot_reserve(%[[CALL]]
//       CHECK:   cf.cond_br
//       CHECK:   llvm.call @ingot_fail(%[[CALL]]
//       CHECK:   cf.br ^[[FAILURE:.+]](
//       CHECK:   cf.br ^[[FAILURE]](%[[STATUS]]
//       CHECK: ^[[FAILURE]]
//       CHECK:   llvm.call @ingot_blame(%[[CALL]]
//   CHECK-DAG: "no value\00"
//   CHECK-DAG: "hidden\00"
//   CHECK-DAG: "model.json:3:5\0Amodel.json:9:1\00"
//       CHECK: @ingot_code
//       CHECK:   llvm.mlir.constant(3 : i64)
func.func @a_failure_names_its_place() {
  %slot = plan.buffer temporary 2
  plan.reserve %slot [8] : f32
  %known = plan.is_initialized 0
  ingot.check %known else 9 "no value" loc(callsite("hidden"("model.json":3:5) at "model.json":9:1))
  return
}
