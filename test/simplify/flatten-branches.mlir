// RUN: ingot-opt %s --ingot-flatten-branches --ingot-fold --ingot-remove-dead-code | FileCheck %s

// CHECK-LABEL: @cheap_work_becomes_a_select
//   CHECK-NOT:   scf.if
//       CHECK:   %[[NEGATED:.+]] = ingot.neg
//       CHECK:   ingot.select %{{.+}}, %[[NEGATED]], %arg0
func.func @cheap_work_becomes_a_select(%x: tensor<f32>, %c: i1) -> tensor<f32> {
  %y = scf.if %c -> tensor<f32> {
    %negated = ingot.neg %x : tensor<f32>
    scf.yield %negated : tensor<f32>
  } else {
    scf.yield %x : tensor<f32>
  }
  return %y : tensor<f32>
}

// CHECK-LABEL: @flag_is_the_condition_though_the_branch_stays
//       CHECK:   scf.if %arg0 {
//  CHECK-NEXT:     ingot.check
//       CHECK:   return %arg0
func.func @flag_is_the_condition_though_the_branch_stays(%c: i1, %holds: i1) -> i1 {
  %flag = scf.if %c -> tensor<i1> {
    ingot.check %holds else 3 "failed"
    %yes = ingot.constant dense<true> : tensor<i1>
    scf.yield %yes : tensor<i1>
  } else {
    %no = ingot.constant dense<false> : tensor<i1>
    scf.yield %no : tensor<i1>
  }
  %result = ingot.to_scalar %flag : tensor<i1> -> i1
  return %result : i1
}

// CHECK-LABEL: @slow_work_stays_in_its_branch
//  CHECK-NEXT:   scf.if
//  CHECK-NEXT:     ingot.sin
func.func @slow_work_stays_in_its_branch(%x: tensor<f32>, %c: i1) -> tensor<f32> {
  %y = scf.if %c -> tensor<f32> {
    %sine = ingot.sin %x : tensor<f32>
    scf.yield %sine : tensor<f32>
  } else {
    scf.yield %x : tensor<f32>
  }
  return %y : tensor<f32>
}

// CHECK-LABEL: @guarded_access_stays_in_its_branch
//  CHECK-NEXT:   scf.if
//  CHECK-NEXT:     ingot.list_get
func.func @guarded_access_stays_in_its_branch(%list: !ingot.list<tensor<f32>>, %slot: index,
                                              %x: tensor<f32>, %exists: i1) -> tensor<f32> {
  %y = scf.if %exists -> tensor<f32> {
    %element = ingot.list_get %list at %slot : !ingot.list<tensor<f32>>
    scf.yield %element : tensor<f32>
  } else {
    scf.yield %x : tensor<f32>
  }
  return %y : tensor<f32>
}
