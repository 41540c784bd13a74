// RUN: ingot-opt %s --ingot-count-rounds --ingot-fold --ingot-remove-dead-code | FileCheck %s

// CHECK-LABEL: @a_counter_is_the_round
//       CHECK:   %[[N:.+]] = ingot.to_scalar %arg0
//       CHECK:   %[[COUNT:.+]] = arith.maxsi %[[N]], %c0
//       CHECK:   %[[END:.+]] = ingot.from_scalar %[[COUNT]]
//   CHECK-NOT:   ingot.while
//       CHECK:   return %[[END]]
func.func @a_counter_is_the_round(%n: tensor<i32>) -> tensor<i32> {
  %zero = ingot.constant dense<0> : tensor<i32>
  %one = ingot.constant dense<1> : tensor<i32>
  %some = ingot.compare lt %zero, %n : tensor<i32>
  %starts = ingot.to_scalar %some : tensor<i1> -> i1
  %rounds, %end = ingot.while %starts (%zero) varying [[]] : tensor<i32> {
  ^bb0(%round: index, %i: tensor<i32>):
    %next = ingot.add %i, %one : tensor<i32>
    %more = ingot.compare lt %next, %n : tensor<i32>
    %again = ingot.to_scalar %more : tensor<i1> -> i1
    ingot.next %again, %next : tensor<i32>
  }
  return %end : tensor<i32>
}

// CHECK-LABEL: @a_counter_that_may_wrap_stays
//       CHECK:   ingot.while
//       CHECK:     ingot.add
func.func @a_counter_that_may_wrap_stays(%n: tensor<i32>, %starts: i1) -> tensor<i32> {
  %zero = ingot.constant dense<0> : tensor<i32>
  %one = ingot.constant dense<1> : tensor<i32>
  %rounds, %end = ingot.while %starts (%zero) varying [[]] : tensor<i32> {
  ^bb0(%round: index, %i: tensor<i32>):
    %next = ingot.add %i, %one : tensor<i32>
    %more = ingot.compare le %next, %n : tensor<i32>
    %again = ingot.to_scalar %more : tensor<i1> -> i1
    ingot.next %again, %next : tensor<i32>
  }
  return %end : tensor<i32>
}

// CHECK-LABEL: @a_popped_list_is_read_where_it_lies
//       CHECK:   ingot.while %{{.+}}(%arg1) varying
//       CHECK:     ingot.list_get %arg0 at
//   CHECK-NOT:   ingot.list_resize
func.func @a_popped_list_is_read_where_it_lies(%stack: !ingot.list<tensor<f32>>, %start: tensor<f32>, %go: i1) -> tensor<f32> {
  %c1 = arith.constant 1 : index
  %rounds, %ends:2 = ingot.while %go (%stack, %start) varying [[], []] : !ingot.list<tensor<f32>>, tensor<f32> {
  ^bb0(%round: index, %list: !ingot.list<tensor<f32>>, %sum: tensor<f32>):
    %length = ingot.list_length %list : !ingot.list<tensor<f32>>
    %last = arith.subi %length, %c1 : index
    %x = ingot.list_get %list at %last : !ingot.list<tensor<f32>>
    %shorter = ingot.list_resize %list to %last : !ingot.list<tensor<f32>>
    %next = ingot.add %sum, %x : tensor<f32>
    %again = arith.cmpi sgt, %length, %c1 : index
    ingot.next %again, %shorter, %next : !ingot.list<tensor<f32>>, tensor<f32>
  }
  return %ends#1 : tensor<f32>
}

// CHECK-LABEL: @a_sum_with_one_slot_adds_to_that_slot
//   CHECK-NOT:   ingot.list_sum
//       CHECK:   ingot.list_add %{{.+}} at %arg1, %arg2
func.func @a_sum_with_one_slot_adds_to_that_slot(%n: index, %slot: index, %x: tensor<f32>, %go: i1) -> !ingot.list<tensor<f32>> {
  %empty = ingot.empty_list : !ingot.list<tensor<f32>>
  %blank = ingot.list_resize %empty to %n : !ingot.list<tensor<f32>>
  %rounds, %end = ingot.while %go (%blank) varying [[]] : !ingot.list<tensor<f32>> {
  ^bb0(%round: index, %list: !ingot.list<tensor<f32>>):
    %single = ingot.list_set %blank at %slot, %x : !ingot.list<tensor<f32>>
    %sum = ingot.list_sum %list, %single : !ingot.list<tensor<f32>>
    %again = arith.cmpi slt, %round, %n : index
    ingot.next %again, %sum : !ingot.list<tensor<f32>>
  }
  return %end : !ingot.list<tensor<f32>>
}

// CHECK-LABEL: @adding_to_a_slot_may_lengthen_a_list
//       CHECK:   %[[LENGTH:.+]] = ingot.list_length
//       CHECK:   return %[[LENGTH]]
func.func @adding_to_a_slot_may_lengthen_a_list(%n: index, %x: tensor<f32>, %go: i1) -> index {
  %empty = ingot.empty_list : !ingot.list<tensor<f32>>
  %rounds, %end = ingot.while %go (%empty) varying [[]] : !ingot.list<tensor<f32>> {
  ^bb0(%round: index, %list: !ingot.list<tensor<f32>>):
    %sum = ingot.list_add %list at %round, %x : !ingot.list<tensor<f32>>
    %again = arith.cmpi slt, %round, %n : index
    ingot.next %again, %sum : !ingot.list<tensor<f32>>
  }
  %length = ingot.list_length %end : !ingot.list<tensor<f32>>
  return %length : index
}

// CHECK-LABEL: @a_slot_is_read_before_it_is_cleared
//       CHECK:   ingot.list_get %arg1 at
//   CHECK-NOT:   ingot.list_set
func.func @a_slot_is_read_before_it_is_cleared(%n: index, %slots: !ingot.list<tensor<f32>>, %zero: tensor<f32>) -> tensor<f32> {
  %true = arith.constant true
  %c1 = arith.constant 1 : index
  %rounds, %ends:2 = ingot.while %true (%slots, %zero) varying [[], []] : !ingot.list<tensor<f32>>, tensor<f32> {
  ^bb0(%round: index, %list: !ingot.list<tensor<f32>>, %sum: tensor<f32>):
    %x = ingot.list_get %list at %round : !ingot.list<tensor<f32>>
    %cleared = ingot.list_set %list at %round, %zero : !ingot.list<tensor<f32>>
    %next = ingot.add %sum, %x : tensor<f32>
    %done = arith.addi %round, %c1 : index
    %again = arith.cmpi slt, %done, %n : index
    ingot.next %again, %cleared, %next : !ingot.list<tensor<f32>>, tensor<f32>
  }
  return %ends#1 : tensor<f32>
}
