// RUN: ingot-opt %s --ingot-lower-lists --ingot-fold --ingot-remove-dead-code --plan-hold-carried \
// RUN:   --ingot-fuse --plan-merge-loops --plan-elide-copies | FileCheck %s

// CHECK-LABEL: @a_scalar_loop_touches_no_memory
//       CHECK:   scf.while {{.*}} : (i1, index, f32) -> (index, f32)
//       CHECK:     plan.poll
//  CHECK-NEXT:     ingot.mul %{{.+}}, %{{.+}} : f32
//   CHECK-NOT:     plan.
//       CHECK:     scf.yield
func.func @a_scalar_loop_touches_no_memory(%x: tensor<f32>, %limit: tensor<f32>) -> tensor<f32> {
  %true = arith.constant true
  %rounds, %y = ingot.while %true (%x) varying [[]] : tensor<f32> {
  ^bb0(%round: index, %carried: tensor<f32>):
    %square = ingot.mul %carried, %carried : tensor<f32>
    %small = ingot.compare lt %square, %limit : tensor<f32>
    %again = ingot.to_scalar %small : tensor<i1> -> i1
    ingot.next %again, %square : tensor<f32>
  }
  return %y : tensor<f32>
}

// CHECK-LABEL: @tensors_that_change_places_are_moved
//       CHECK:   plan.poll
//   CHECK-NOT:   plan.{{kernel|reserve}}
// CHECK-COUNT-3: plan.move
//   CHECK-NOT:   plan.{{kernel|reserve}}
//       CHECK:   scf.yield
func.func @tensors_that_change_places_are_moved(%x: tensor<8xf32>, %y: tensor<8xf32>, %n: tensor<i32>) -> tensor<8xf32> {
  %count = ingot.to_scalar %n : tensor<i32> -> index
  %true = arith.constant true
  %rounds, %results:2 = ingot.while %true (%x, %y) varying [[], []] : tensor<8xf32>, tensor<8xf32> {
  ^bb0(%round: index, %a: tensor<8xf32>, %b: tensor<8xf32>):
    %again = arith.cmpi slt, %round, %count : index
    ingot.next %again, %b, %a : tensor<8xf32>, tensor<8xf32>
  }
  return %results#0 : tensor<8xf32>
}

// CHECK-LABEL: @an_accumulator_passes_through_a_branch_without_a_copy
//       CHECK:   plan.poll
//   CHECK-NOT:   plan.kernel [1000]
//       CHECK:   plan.kernel [] {
//   CHECK-NOT:   plan.kernel [1000]
//       CHECK:   scf.yield %{{.+}} : i1, index
func.func @an_accumulator_passes_through_a_branch_without_a_copy(%x: tensor<1000xf32>, %n: tensor<i32>) -> tensor<1000xf32> {
  %count = ingot.to_scalar %n : tensor<i32> -> index
  %true = arith.constant true
  %rounds, %y = ingot.while %true (%x) varying [[]] : tensor<1000xf32> {
  ^bb0(%round: index, %sum: tensor<1000xf32>):
    %again = arith.cmpi slt, %round, %count : index
    %next = scf.if %again -> tensor<1000xf32> {
      %old = ingot.slice %sum from [%round] step [1] : tensor<1000xf32> -> tensor<1xf32>
      %new = ingot.neg %old : tensor<1xf32>
      %changed = ingot.update_slice %sum, %new from [%round] step [1] : tensor<1xf32> into tensor<1000xf32>
      scf.yield %changed : tensor<1000xf32>
    } else {
      scf.yield %sum : tensor<1000xf32>
    }
    ingot.next %again, %next : tensor<1000xf32>
  }
  return %y : tensor<1000xf32>
}

// CHECK-LABEL: @appending_grows_in_place
//       CHECK:   plan.poll
//   CHECK-NOT:   plan.kernel
//       CHECK:   plan.reserve %{{.+}} keeping [%{{.+}}, 8]
//       CHECK:   plan.kernel [8] {
//   CHECK-NOT:   plan.kernel
//       CHECK:   scf.yield
func.func @appending_grows_in_place(%x: tensor<8xf32>, %n: tensor<i32>) -> tensor<8xf32> {
  %count = ingot.to_scalar %n : tensor<i32> -> index
  %true = arith.constant true
  %empty = ingot.empty_list : !ingot.list<tensor<8xf32>>
  %rounds, %all = ingot.while %true (%empty) varying [[]] : !ingot.list<tensor<8xf32>> {
  ^bb0(%round: index, %list: !ingot.list<tensor<8xf32>>):
    %longer = ingot.list_append %list, %x : !ingot.list<tensor<8xf32>>
    %again = arith.cmpi slt, %round, %count : index
    ingot.next %again, %longer : !ingot.list<tensor<8xf32>>
  }
  %last = ingot.list_get %all at %count : !ingot.list<tensor<8xf32>>
  return %last : tensor<8xf32>
}

// CHECK-LABEL: @what_the_next_round_needs_is_copied
//       CHECK:   plan.poll
//   CHECK-NOT:   plan.move
//       CHECK:   plan.kernel [1000] {
func.func @what_the_next_round_needs_is_copied(%x: tensor<1000xf32>, %n: tensor<i32>) -> tensor<1000xf32> {
  %count = ingot.to_scalar %n : tensor<i32> -> index
  %true = arith.constant true
  %outer = ingot.neg %x : tensor<1000xf32>
  %one = ingot.constant dense<1.0> : tensor<1xf32>
  %rounds, %y = ingot.while %true (%x) varying [[]] : tensor<1000xf32> {
  ^bb0(%round: index, %unused: tensor<1000xf32>):
    %changed = ingot.update_slice %outer, %one from [%round] step [1] : tensor<1xf32> into tensor<1000xf32>
    %again = arith.cmpi slt, %round, %count : index
    ingot.next %again, %changed : tensor<1000xf32>
  }
  return %y : tensor<1000xf32>
}
