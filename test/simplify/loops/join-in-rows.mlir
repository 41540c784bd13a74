// RUN: ingot-opt %s --ingot-join-in-rows --ingot-fold --ingot-remove-dead-code | FileCheck %s

// CHECK-LABEL: @parts_are_written_to_their_row
//   CHECK-NOT:   ingot.concat
//       CHECK:   ingot.update_slice {{.+}} from [%[[ROUND:.+]], 0, 0]
//       CHECK:   %[[ROWS:.+]] = ingot.update_slice {{.+}} from [%[[ROUND]], 0, 4]
//       CHECK:   ingot.slice %[[ROWS]]
func.func @parts_are_written_to_their_row(%n: index, %start: tensor<2x4xf32>, %w: tensor<8x4xf32>) -> tensor<?x2x8xf32> {
  %blank = ingot.undefined [%n] : tensor<?x2x8xf32>
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %starts = arith.cmpi slt, %c0, %n : index
  %rounds, %ends:2 = ingot.while %starts (%start, %blank) varying [[], []] : tensor<2x4xf32>, tensor<?x2x8xf32> {
  ^bb0(%round: index, %h: tensor<2x4xf32>, %ys: tensor<?x2x8xf32>):
    %other = ingot.tanh %h : tensor<2x4xf32>
    %both = ingot.concat %h, %other axis 1 : tensor<2x4xf32>, tensor<2x4xf32> -> tensor<2x8xf32>
    %y = ingot.reshape %both : tensor<2x8xf32> -> tensor<1x2x8xf32>
    %written = ingot.update_slice %ys, %y from [%round, 0, 0] step [1, 1, 1] [%n] : tensor<1x2x8xf32> into tensor<?x2x8xf32>
    %next = ingot.dot %both [0, 2], %w [2, 1] : tensor<2x8xf32>, tensor<8x4xf32> -> tensor<2x4xf32>
    %done = arith.addi %round, %c1 : index
    %again = arith.cmpi slt, %done, %n : index
    ingot.next %again, %next, %written : tensor<2x4xf32>, tensor<?x2x8xf32>
  }
  return %ends#1 : tensor<?x2x8xf32>
}

// CHECK-LABEL: @a_write_stays_behind_its_check
//   CHECK-NOT:   ingot.update_slice
//       CHECK:   ingot.check
//       CHECK:   ingot.update_slice
func.func @a_write_stays_behind_its_check(%n: index, %h: tensor<2x4xf32>, %start: tensor<3x2x8xf32>) -> tensor<3x2x8xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %starts = arith.cmpi slt, %c0, %n : index
  %rounds, %end = ingot.while %starts (%start) varying [[]] : tensor<3x2x8xf32> {
  ^bb0(%round: index, %ys: tensor<3x2x8xf32>):
    %other = ingot.tanh %h : tensor<2x4xf32>
    %both = ingot.concat %h, %other axis 1 : tensor<2x4xf32>, tensor<2x4xf32> -> tensor<2x8xf32>
    %fits = arith.cmpi slt, %round, %c3 : index
    ingot.check %fits else 3 "there is no row {}"(%round : index)
    %y = ingot.reshape %both : tensor<2x8xf32> -> tensor<1x2x8xf32>
    %written = ingot.update_slice %ys, %y from [%round, 0, 0] step [1, 1, 1] : tensor<1x2x8xf32> into tensor<3x2x8xf32>
    %done = arith.addi %round, %c1 : index
    %again = arith.cmpi slt, %done, %n : index
    ingot.next %again, %written : tensor<3x2x8xf32>
  }
  return %end : tensor<3x2x8xf32>
}
