// RUN: ingot-opt %s --ingot-differentiate | FileCheck %s

// What the forward loop carries, after its own values, is what it tapes.

ingot.variable @w "w" : tensor<4xf32>

// CHECK-LABEL: @linear_loop_tapes_nothing
//   CHECK-NOT:   list
//       CHECK:   return
func.func @linear_loop_tapes_nothing(%arg: tensor<4xf32>, %n: index, %go: i1) -> tensor<4xf32> {
  %x = ingot.watch %arg : tensor<4xf32>
  %rounds, %y = ingot.while %go (%x) varying [[]] : tensor<4xf32> {
  ^bb0(%round: index, %carried: tensor<4xf32>):
    %sum = ingot.add %carried, %x : tensor<4xf32>
    %again = arith.cmpi slt, %round, %n : index
    ingot.next %again, %sum : tensor<4xf32>
  }
  %dx = ingot.gradient %y wrt %x variables [] rows [] : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %dx : tensor<4xf32>
}

// CHECK-LABEL: @only_what_the_rules_use
//       CHECK:   %[[ROUNDS:[^,]+]], %[[FINALS:[^:]+]]:2 = ingot.while
//       CHECK:     %[[Y:.+]] = ingot.tanh
//  CHECK-NEXT:     ingot.list_append %{{.+}}, %[[Y]]
//   CHECK-NOT:     ingot.list_append
//       CHECK:   arith.cmpi slt, %{{.+}}, %[[ROUNDS]]
//       CHECK:   ingot.while
//       CHECK:     %[[TAPED:.+]] = ingot.list_get %[[FINALS]]#1
//   CHECK-NOT:     ingot.tanh
//       CHECK:     ingot.mul %[[TAPED]], %[[TAPED]]
func.func @only_what_the_rules_use(%arg: tensor<4xf32>, %n: index, %go: i1) -> tensor<4xf32> {
  %x = ingot.watch %arg : tensor<4xf32>
  %rounds, %y = ingot.while %go (%x) varying [[]] : tensor<4xf32> {
  ^bb0(%round: index, %carried: tensor<4xf32>):
    %tanh = ingot.tanh %carried : tensor<4xf32>
    %again = arith.cmpi slt, %round, %n : index
    ingot.next %again, %tanh : tensor<4xf32>
  }
  %dx = ingot.gradient %y wrt %x variables [] rows [] : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %dx : tensor<4xf32>
}

// CHECK-LABEL: @invariants_and_picks_from_them_are_not_taped
//   CHECK-NOT:   list
//       CHECK:   return
func.func @invariants_and_picks_from_them_are_not_taped(%arg: tensor<1xf32>, %table: tensor<9xf32>,
                                                        %n: index, %go: i1) -> tensor<1xf32> {
  %x = ingot.watch %arg : tensor<1xf32>
  %rounds, %y = ingot.while %go (%x) varying [[]] : tensor<1xf32> {
  ^bb0(%round: index, %carried: tensor<1xf32>):
    %powers = ingot.exp %table : tensor<9xf32>
    %even = arith.addi %round, %round : index
    %factor = ingot.slice %powers from [%even] step [1] : tensor<9xf32> -> tensor<1xf32>
    %product = ingot.mul %carried, %factor : tensor<1xf32>
    %again = arith.cmpi slt, %round, %n : index
    ingot.next %again, %product : tensor<1xf32>
  }
  %dx = ingot.gradient %y wrt %x variables [] rows [] : (tensor<1xf32>, tensor<1xf32>) -> tensor<1xf32>
  return %dx : tensor<1xf32>
}

// CHECK-LABEL: @the_smaller_side_of_a_view_is_taped
//       CHECK:   ingot.while {{.*}} !ingot.list<tensor<1xf32>> {
//   CHECK-NOT:   !ingot.list<tensor<4xf32>>
//       CHECK:   return
func.func @the_smaller_side_of_a_view_is_taped(%arg: tensor<4xf32>, %other: tensor<4xf32>,
                                               %n: index, %go: i1) -> tensor<4xf32> {
  %x = ingot.watch %arg : tensor<4xf32>
  %rounds, %y, %z = ingot.while %go (%x, %other) varying [[], []] : tensor<4xf32>, tensor<4xf32> {
  ^bb0(%round: index, %carried: tensor<4xf32>, %factors: tensor<4xf32>):
    %one = ingot.slice %factors from [%round] step [1] : tensor<4xf32> -> tensor<1xf32>
    %all = ingot.broadcast %one axes [0] : tensor<1xf32> -> tensor<4xf32>
    %product = ingot.mul %carried, %all : tensor<4xf32>
    %changed = ingot.sin %factors : tensor<4xf32>
    %again = arith.cmpi slt, %round, %n : index
    ingot.next %again, %product, %changed : tensor<4xf32>, tensor<4xf32>
  }
  %dx = ingot.gradient %y wrt %x variables [] rows [] : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %dx : tensor<4xf32>
}

// CHECK-LABEL: @a_growing_tensor_tapes_its_size_alone
//       CHECK:   ingot.while {{.*}} : tensor<?xf32>, !ingot.list<tensor<i64>> {
func.func @a_growing_tensor_tapes_its_size_alone(%arg: tensor<4xf32>, %start: tensor<?xf32>,
                                                 %n: index, %go: i1) -> tensor<4xf32> {
  %x = ingot.watch %arg : tensor<4xf32>
  %four = arith.constant 4 : index
  %rounds, %y = ingot.while %go (%start) varying [[0]] : tensor<?xf32> {
  ^bb0(%round: index, %carried: tensor<?xf32>):
    %size = ingot.dim %carried, 0 : tensor<?xf32>
    %larger = arith.addi %size, %four : index
    %longer = ingot.concat %carried, %x axis 0 [%larger] : tensor<?xf32>, tensor<4xf32> -> tensor<?xf32>
    %again = arith.cmpi slt, %round, %n : index
    ingot.next %again, %longer : tensor<?xf32>
  }
  %dx = ingot.gradient %y wrt %x variables [] rows [] : (tensor<?xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %dx : tensor<4xf32>
}

// CHECK-LABEL: @a_list_tapes_its_length_alone
//       CHECK:   ingot.while {{.*}} : !ingot.list<tensor<4xf32>>, !ingot.list<tensor<i64>> {
func.func @a_list_tapes_its_length_alone(%arg: tensor<4xf32>, %n: index, %go: i1) -> tensor<4xf32> {
  %x = ingot.watch %arg : tensor<4xf32>
  %empty = ingot.empty_list : !ingot.list<tensor<4xf32>>
  %start = ingot.list_append %empty, %x : !ingot.list<tensor<4xf32>>
  %rounds, %list = ingot.while %go (%start) varying [[]] : !ingot.list<tensor<4xf32>> {
  ^bb0(%round: index, %carried: !ingot.list<tensor<4xf32>>):
    %long = ingot.list_append %carried, %x : !ingot.list<tensor<4xf32>>
    %longer = ingot.list_append %long, %arg : !ingot.list<tensor<4xf32>>
    %again = arith.cmpi slt, %round, %n : index
    ingot.next %again, %longer : !ingot.list<tensor<4xf32>>
  }
  %y = ingot.list_get %list at %rounds : !ingot.list<tensor<4xf32>>
  %dx = ingot.gradient %y wrt %x variables [] rows [] : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %dx : tensor<4xf32>
}

// CHECK-LABEL: @an_unwritten_variable_is_read_before_the_loop
//       CHECK:   %[[W:.+]] = ingot.read @w
//  CHECK-NEXT:   ingot.while
//   CHECK-NOT:   list
//       CHECK:   ingot.assign
//       CHECK:   ingot.while
//  CHECK-NOT:      ingot.read
//       CHECK:     ingot.mul %{{.+}}, %[[W]]
func.func @an_unwritten_variable_is_read_before_the_loop(%arg: tensor<4xf32>, %n: index, %go: i1)
    -> tensor<4xf32> {
  %x = ingot.watch %arg : tensor<4xf32>
  %rounds, %y = ingot.while %go (%x) varying [[]] : tensor<4xf32> {
  ^bb0(%round: index, %carried: tensor<4xf32>):
    %w = ingot.read @w : tensor<4xf32>
    %product = ingot.mul %carried, %w : tensor<4xf32>
    %again = arith.cmpi slt, %round, %n : index
    ingot.next %again, %product : tensor<4xf32>
  }
  ingot.assign [@w] = %y : tensor<4xf32>
  %dx = ingot.gradient %y wrt %x variables [] rows [] : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %dx : tensor<4xf32>
}

// CHECK-LABEL: @a_written_variable_is_taped_as_read
//       CHECK:     %[[W:.+]] = ingot.read @w
//  CHECK-NEXT:     ingot.list_append %{{.+}}, %[[W]]
//       CHECK:     ingot.assign
//   CHECK-NOT:   ingot.assign
//       CHECK:   return
func.func @a_written_variable_is_taped_as_read(%arg: tensor<4xf32>, %n: index, %go: i1)
    -> tensor<4xf32> {
  %x = ingot.watch %arg : tensor<4xf32>
  %rounds, %y = ingot.while %go (%x) varying [[]] : tensor<4xf32> {
  ^bb0(%round: index, %carried: tensor<4xf32>):
    %w = ingot.read @w : tensor<4xf32>
    %product = ingot.mul %carried, %w : tensor<4xf32>
    ingot.assign [@w] = %product : tensor<4xf32>
    %again = arith.cmpi slt, %round, %n : index
    ingot.next %again, %product : tensor<4xf32>
  }
  %dx = ingot.gradient %y wrt %x variables [] rows [] : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %dx : tensor<4xf32>
}

// CHECK-LABEL: @all_runs_of_an_inner_loop_share_a_tape
//       CHECK:   ^bb0(%{{.+}}: index, %{{.+}}: tensor<f32>, %[[TAPE:[^:]+]]: !ingot.list<tensor<f32>>
//       CHECK:     ingot.list_length %[[TAPE]]
//       CHECK:     ingot.while %{{[^(]+}}(%{{[^,]+}}, %[[TAPE]]
//   CHECK-NOT:   !ingot.list<!ingot.list
//       CHECK:   return
func.func @all_runs_of_an_inner_loop_share_a_tape(%arg: tensor<f32>, %n: index, %go: i1) -> tensor<f32> {
  %x = ingot.watch %arg : tensor<f32>
  %rounds, %y = ingot.while %go (%x) varying [[]] : tensor<f32> {
  ^bb0(%round: index, %outer: tensor<f32>):
    %innerRounds, %z = ingot.while %go (%outer) varying [[]] : tensor<f32> {
    ^bb0(%innerRound: index, %inner: tensor<f32>):
      %tanh = ingot.tanh %inner : tensor<f32>
      %more = arith.cmpi slt, %innerRound, %round : index
      ingot.next %more, %tanh : tensor<f32>
    }
    %again = arith.cmpi slt, %round, %n : index
    ingot.next %again, %z : tensor<f32>
  }
  %dx = ingot.gradient %y wrt %x variables [] rows [] : (tensor<f32>, tensor<f32>) -> tensor<f32>
  %ddx = ingot.gradient %dx wrt %x variables [] rows [] : (tensor<f32>, tensor<f32>) -> tensor<f32>
  return %ddx : tensor<f32>
}

// CHECK-LABEL: @a_branch_hands_out_only_its_own_values
//       CHECK:   %[[FORWARD:.+]]:2 = scf.if
//       CHECK:     %[[EXP:.+]] = ingot.exp
//       CHECK:     scf.yield %{{.+}}, %[[EXP]] :
//       CHECK:     %[[NOTHING:.+]] = ingot.undefined
//       CHECK:     scf.yield %{{.+}}, %[[NOTHING]] :
//       CHECK:   scf.if
//       CHECK:     ingot.mul %{{.+}}, %[[FORWARD]]#1
func.func @a_branch_hands_out_only_its_own_values(%arg: tensor<4xf32>, %go: i1) -> tensor<4xf32> {
  %x = ingot.watch %arg : tensor<4xf32>
  %y = scf.if %go -> tensor<4xf32> {
    %exp = ingot.exp %x : tensor<4xf32>
    %product = ingot.mul %exp, %x : tensor<4xf32>
    scf.yield %product : tensor<4xf32>
  } else {
    scf.yield %x : tensor<4xf32>
  }
  %dx = ingot.gradient %y wrt %x variables [] rows [] : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %dx : tensor<4xf32>
}

// CHECK-LABEL: @a_known_condition_still_gives_a_branch
//       CHECK:   %[[FORWARD:.+]]:2 = scf.if
//       CHECK:   scf.if
//       CHECK:     scf.yield %[[FORWARD]]#1
func.func @a_known_condition_still_gives_a_branch(%arg: tensor<f32>) -> tensor<f32> {
  %x = ingot.watch %arg : tensor<f32>
  %true = arith.constant true
  %y = scf.if %true -> tensor<f32> {
    %exp = ingot.exp %x : tensor<f32>
    scf.yield %exp : tensor<f32>
  } else {
    scf.yield %x : tensor<f32>
  }
  %dx = ingot.gradient %y wrt %x variables [] rows [] : (tensor<f32>, tensor<f32>) -> tensor<f32>
  return %dx : tensor<f32>
}
