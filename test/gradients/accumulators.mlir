// RUN: ingot-opt %s --ingot-differentiate | FileCheck %s

ingot.variable @table "table" : tensor<100x2xf32>

// The zeros are made once, and pass through the branch and the reshape.
// CHECK-LABEL: @a_slice_is_added_in_place
//       CHECK:   ingot.next
//       CHECK:   ingot.while
//  CHECK-NEXT:   ^bb0(%{{.+}}: index, %{{.+}}: tensor<1xf32>, %[[SUM:.+]]: tensor<40x50xf32>):
//   CHECK-NOT:     ingot.broadcast
//       CHECK:     scf.if
//   CHECK-NOT:       ingot.broadcast
//       CHECK:       %[[FLAT:.+]] = ingot.reshape %[[SUM]]
//       CHECK:       %[[OLD:.+]] = ingot.slice %[[FLAT]]
//       CHECK:       %[[NEW:.+]] = ingot.add %[[OLD]]
//       CHECK:       ingot.update_slice %[[FLAT]], %[[NEW]]
//       CHECK:     else
//  CHECK-NEXT:       scf.yield {{.*}}%[[SUM]]
func.func @a_slice_is_added_in_place(%arg: tensor<40x50xf32>, %start: tensor<1xf32>, %n: index,
                                     %go: i1) -> tensor<40x50xf32> {
  %x = ingot.watch %arg : tensor<40x50xf32>
  %rounds, %y = ingot.while %go (%start) varying [[]] : tensor<1xf32> {
  ^bb0(%round: index, %carried: tensor<1xf32>):
    %again = arith.cmpi slt, %round, %n : index
    %next = scf.if %again -> tensor<1xf32> {
      %flat = ingot.reshape %x : tensor<40x50xf32> -> tensor<2000xf32>
      %element = ingot.slice %flat from [%round] step [1] : tensor<2000xf32> -> tensor<1xf32>
      %sum = ingot.add %carried, %element : tensor<1xf32>
      scf.yield %sum : tensor<1xf32>
    } else {
      scf.yield %carried : tensor<1xf32>
    }
    ingot.next %again, %next : tensor<1xf32>
  }
  %dx = ingot.gradient %y wrt %x variables [] rows [] : (tensor<1xf32>, tensor<40x50xf32>) -> tensor<40x50xf32>
  return %dx : tensor<40x50xf32>
}

// CHECK-LABEL: @rows_are_collected_across_rounds
//       CHECK:   ingot.next
//   CHECK-NOT:   tensor<100x2xf32>
//       CHECK:   ^bb0({{.*}}, %[[NUMBERS:[^:]+]]: tensor<?xi64>, %[[ROWS:[^:]+]]: tensor<?x2xf32>):
//       CHECK:     ingot.concat %[[NUMBERS]],
//       CHECK:     ingot.concat %[[ROWS]],
//   CHECK-NOT:   tensor<100x2xf32>
//       CHECK:   return
func.func @rows_are_collected_across_rounds(%start: tensor<2xf32>, %n: index, %go: i1)
    -> (tensor<?xi64>, tensor<?x2xf32>) {
  %rounds, %y = ingot.while %go (%start) varying [[]] : tensor<2xf32> {
  ^bb0(%round: index, %carried: tensor<2xf32>):
    %table = ingot.read @table : tensor<100x2xf32>
    %id = ingot.from_scalar %round : index -> tensor<i64>
    %row = ingot.gather %table at %id axis 0 : tensor<100x2xf32>, tensor<i64> -> tensor<2xf32>
    %sum = ingot.add %carried, %row : tensor<2xf32>
    %again = arith.cmpi slt, %round, %n : index
    ingot.next %again, %sum : tensor<2xf32>
  }
  %numbers, %rows = ingot.gradient %y variables [] rows [@table] : (tensor<2xf32>) -> (tensor<?xi64>, tensor<?x2xf32>)
  return %numbers, %rows : tensor<?xi64>, tensor<?x2xf32>
}

// CHECK-LABEL: @only_active_values_are_carried_back
//       CHECK:   ingot.next
//       CHECK:   ingot.while %{{[^ ]+}}(%{{[^,]+}}) varying {{\[\[]]}} : tensor<f32> {
func.func @only_active_values_are_carried_back(%arg: tensor<f32>, %n: index, %go: i1) -> tensor<f32> {
  %x = ingot.watch %arg : tensor<f32>
  %rounds, %y, %unused, %constant = ingot.while %go (%x, %x, %arg) varying [[], [], []]
      : tensor<f32>, tensor<f32>, tensor<f32> {
  ^bb0(%round: index, %a: tensor<f32>, %b: tensor<f32>, %c: tensor<f32>):
    %nextA = ingot.add %a, %c : tensor<f32>
    %nextB = ingot.add %a, %b : tensor<f32>
    %nextC = ingot.sin %c : tensor<f32>
    %again = arith.cmpi slt, %round, %n : index
    ingot.next %again, %nextA, %nextB, %nextC : tensor<f32>, tensor<f32>, tensor<f32>
  }
  %dx = ingot.gradient %y wrt %x variables [] rows [] : (tensor<f32>, tensor<f32>) -> tensor<f32>
  return %dx : tensor<f32>
}
