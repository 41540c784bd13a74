// RUN: ingot-opt %s --ingot-stack-tapes --ingot-fold --ingot-remove-dead-code | FileCheck %s

// CHECK-LABEL: @a_tape_becomes_rows
//   CHECK-NOT:   list
//       CHECK:   ingot.undefined [%{{.+}}] : tensor<?x4xf32>
//       CHECK:     ingot.update_slice
//       CHECK:   ingot.slice %{{.+}} from [%arg2, 0]
func.func @a_tape_becomes_rows(%n: index, %x: tensor<4xf32>, %slot: index) -> tensor<4xf32> {
  %empty = ingot.empty_list : !ingot.list<tensor<4xf32>>
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %starts = arith.cmpi slt, %c0, %n : index
  %rounds, %ends:2 = ingot.while %starts (%x, %empty) varying [[], []] : tensor<4xf32>, !ingot.list<tensor<4xf32>> {
  ^bb0(%round: index, %h: tensor<4xf32>, %tape: !ingot.list<tensor<4xf32>>):
    %next = ingot.tanh %h : tensor<4xf32>
    %longer = ingot.list_append %tape, %next : !ingot.list<tensor<4xf32>>
    %done = arith.addi %round, %c1 : index
    %again = arith.cmpi slt, %done, %n : index
    ingot.next %again, %next, %longer : tensor<4xf32>, !ingot.list<tensor<4xf32>>
  }
  %y = ingot.list_get %ends#1 at %slot : !ingot.list<tensor<4xf32>>
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @a_row_of_another_tensor_is_not_saved
//   CHECK-NOT:   ingot.while
//       CHECK:   ingot.slice %arg3 from [%arg2, 0]
func.func @a_row_of_another_tensor_is_not_saved(%n: index, %x: tensor<4xf32>, %slot: index, %all: tensor<?x4xf32>) -> tensor<4xf32> {
  %empty = ingot.empty_list : !ingot.list<tensor<4xf32>>
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %starts = arith.cmpi slt, %c0, %n : index
  %rounds, %ends:2 = ingot.while %starts (%x, %empty) varying [[], []] : tensor<4xf32>, !ingot.list<tensor<4xf32>> {
  ^bb0(%round: index, %h: tensor<4xf32>, %tape: !ingot.list<tensor<4xf32>>):
    %row = ingot.slice %all from [%round, 0] step [1, 1] : tensor<?x4xf32> -> tensor<1x4xf32>
    %flat = ingot.reshape %row : tensor<1x4xf32> -> tensor<4xf32>
    %longer = ingot.list_append %tape, %flat : !ingot.list<tensor<4xf32>>
    %done = arith.addi %round, %c1 : index
    %again = arith.cmpi slt, %done, %n : index
    ingot.next %again, %h, %longer : tensor<4xf32>, !ingot.list<tensor<4xf32>>
  }
  %y = ingot.list_get %ends#1 at %slot : !ingot.list<tensor<4xf32>>
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @a_list_with_slots_to_spare_stays
//       CHECK:   ingot.list_set
//       CHECK:   ingot.list_get
func.func @a_list_with_slots_to_spare_stays(%n: index, %x: tensor<4xf32>, %slot: index, %length: index) -> tensor<4xf32> {
  %empty = ingot.empty_list : !ingot.list<tensor<4xf32>>
  %blank = ingot.list_resize %empty to %length : !ingot.list<tensor<4xf32>>
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %starts = arith.cmpi slt, %c0, %n : index
  %rounds, %ends:2 = ingot.while %starts (%x, %blank) varying [[], []] : tensor<4xf32>, !ingot.list<tensor<4xf32>> {
  ^bb0(%round: index, %h: tensor<4xf32>, %list: !ingot.list<tensor<4xf32>>):
    %next = ingot.tanh %h : tensor<4xf32>
    %set = ingot.list_set %list at %round, %next : !ingot.list<tensor<4xf32>>
    %done = arith.addi %round, %c1 : index
    %again = arith.cmpi slt, %done, %n : index
    ingot.next %again, %next, %set : tensor<4xf32>, !ingot.list<tensor<4xf32>>
  }
  %y = ingot.list_get %ends#1 at %slot : !ingot.list<tensor<4xf32>>
  return %y : tensor<4xf32>
}
