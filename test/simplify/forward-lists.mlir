// RUN: ingot-opt %s --ingot-forward-lists --ingot-fold --ingot-remove-dead-code | FileCheck %s

!list = !ingot.list<tensor<?xf32>>

// CHECK-LABEL: @list_of_appends_goes
//   CHECK-NOT:   ingot.list
//       CHECK:   %[[TWO:.+]] = arith.constant 2
//   CHECK-NOT:   ingot.list
//       CHECK:   return %[[TWO]], %arg1
func.func @list_of_appends_goes(%x: tensor<?xf32>, %y: tensor<?xf32>) -> (index, tensor<?xf32>) {
  %slot = arith.constant 1 : index
  %empty = ingot.empty_list : !list
  %one = ingot.list_append %empty, %x : !list
  %two = ingot.list_append %one, %y : !list
  %length = ingot.list_length %two : !list
  %size = ingot.list_dim %two at %slot axis 0 : !list
  %element = ingot.list_get %two at %slot [%size] : !list
  return %length, %element : index, tensor<?xf32>
}

// CHECK-LABEL: @list_does_not_see_what_is_appended_to_its_prefix
//       CHECK:   %[[SHORT:.+]] = ingot.list_get {{.*}} or_zeros
//       CHECK:   %[[FORKED:.+]] = ingot.list_get
//       CHECK:   return %[[SHORT]], %[[FORKED]]
func.func @list_does_not_see_what_is_appended_to_its_prefix(%x: tensor<?xf32>, %y: tensor<?xf32>,
                                                            %n: index)
    -> (tensor<?xf32>, tensor<?xf32>) {
  %slot = arith.constant 1 : index
  %empty = ingot.empty_list : !list
  %one = ingot.list_append %empty, %x : !list
  %two = ingot.list_append %one, %y : !list
  %fork = ingot.list_append %one, %x : !list
  %short = ingot.list_get %one at %slot or_zeros [%n] : !list
  %forked = ingot.list_get %fork at %slot [%n] : !list
  return %short, %forked : tensor<?xf32>, tensor<?xf32>
}

// CHECK-LABEL: @tape_is_as_long_as_its_loop
//       CHECK:   %[[ROUNDS:.+]] = ingot.while
//   CHECK-NOT:   ingot.list
//       CHECK:   return %[[ROUNDS]]
func.func @tape_is_as_long_as_its_loop(%x: tensor<?xf32>, %go: i1, %again: i1) -> index {
  %empty = ingot.empty_list : !list
  %rounds, %tape = ingot.while %go (%empty) varying [[]] : !list {
  ^bb0(%round: index, %list: !list):
    %longer = ingot.list_append %list, %x : !list
    ingot.next %again, %longer : !list
  }
  %length = ingot.list_length %tape : !list
  return %length : index
}
