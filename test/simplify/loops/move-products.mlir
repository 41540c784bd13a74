// RUN: ingot-opt %s --ingot-move-products --ingot-fold --ingot-remove-dead-code | FileCheck %s

// CHECK-LABEL: @a_sum_of_products_is_one_product_after_the_loop
//       CHECK:   ingot.while
//   CHECK-NOT:     ingot.dot
//       CHECK:     ingot.next
//       CHECK:   ingot.dot %{{.+}} [2, 3, 0], %{{.+}} [2, 3, 1]
func.func @a_sum_of_products_is_one_product_after_the_loop(%n: index, %xs: tensor<?x2x8xf32>, %start: tensor<2x8xf32>, %w: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %starts = arith.cmpi slt, %c0, %n : index
  %rounds, %ends:2 = ingot.while %starts (%start, %w) varying [[], []] : tensor<2x8xf32>, tensor<8x8xf32> {
  ^bb0(%round: index, %h: tensor<2x8xf32>, %total: tensor<8x8xf32>):
    %row = ingot.slice %xs from [%round, 0, 0] step [1, 1, 1] : tensor<?x2x8xf32> -> tensor<1x2x8xf32>
    %x = ingot.reshape %row : tensor<1x2x8xf32> -> tensor<2x8xf32>
    %next = ingot.tanh %h : tensor<2x8xf32>
    %term = ingot.dot %x [2, 0], %next [2, 1] : tensor<2x8xf32>, tensor<2x8xf32> -> tensor<8x8xf32>
    %sum = ingot.add %total, %term : tensor<8x8xf32>
    %done = arith.addi %round, %c1 : index
    %again = arith.cmpi slt, %done, %n : index
    ingot.next %again, %next, %sum : tensor<2x8xf32>, tensor<8x8xf32>
  }
  return %ends#1 : tensor<8x8xf32>
}

// CHECK-LABEL: @a_loop_in_constant_memory_stays_one
//       CHECK:   ingot.while
//       CHECK:     ingot.dot
//       CHECK:     ingot.next
func.func @a_loop_in_constant_memory_stays_one(%n: index, %xs: tensor<?x2x8xf32>, %start: tensor<2x8xf32>, %w: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %starts = arith.cmpi slt, %c0, %n : index
  %rounds, %ends:2 = ingot.while %starts (%start, %w) varying [[], []] : tensor<2x8xf32>, tensor<8x8xf32> {
  ^bb0(%round: index, %h: tensor<2x8xf32>, %total: tensor<8x8xf32>):
    %next = ingot.tanh %h : tensor<2x8xf32>
    %term = ingot.dot %h [2, 0], %next [2, 1] : tensor<2x8xf32>, tensor<2x8xf32> -> tensor<8x8xf32>
    %sum = ingot.add %total, %term : tensor<8x8xf32>
    %done = arith.addi %round, %c1 : index
    %again = arith.cmpi slt, %done, %n : index
    ingot.next %again, %next, %sum : tensor<2x8xf32>, tensor<8x8xf32>
  }
  return %ends#1 : tensor<8x8xf32>
}

// CHECK-LABEL: @a_product_of_rows_comes_before_the_loop
//       CHECK:   ingot.dot %{{.+}} [0, 1, 3], %arg3 [3, 2]
//       CHECK:   ingot.while
//   CHECK-NOT:     ingot.dot
func.func @a_product_of_rows_comes_before_the_loop(%n: index, %xs: tensor<?x2x8xf32>, %start: tensor<2x8xf32>, %w: tensor<8x8xf32>) -> tensor<2x8xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %starts = arith.cmpi slt, %c0, %n : index
  %rounds, %ends:1 = ingot.while %starts (%start) varying [[]] : tensor<2x8xf32> {
  ^bb0(%round: index, %h: tensor<2x8xf32>):
    %row = ingot.slice %xs from [%round, 0, 0] step [1, 1, 1] : tensor<?x2x8xf32> -> tensor<1x2x8xf32>
    %x = ingot.reshape %row : tensor<1x2x8xf32> -> tensor<2x8xf32>
    %p = ingot.dot %x [0, 2], %w [2, 1] : tensor<2x8xf32>, tensor<8x8xf32> -> tensor<2x8xf32>
    %next = ingot.mul %h, %p : tensor<2x8xf32>
    %done = arith.addi %round, %c1 : index
    %again = arith.cmpi slt, %done, %n : index
    ingot.next %again, %next : tensor<2x8xf32>
  }
  return %ends#0 : tensor<2x8xf32>
}

// CHECK-LABEL: @rows_that_a_check_guards_are_not_read_early
//       CHECK:   ingot.while
//       CHECK:     ingot.check
//       CHECK:     ingot.dot
func.func @rows_that_a_check_guards_are_not_read_early(%n: index, %xs: tensor<?x2x8xf32>, %start: tensor<2x8xf32>, %w: tensor<8x8xf32>, %length: index) -> tensor<2x8xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %starts = arith.cmpi slt, %c0, %n : index
  %rounds, %ends:1 = ingot.while %starts (%start) varying [[]] : tensor<2x8xf32> {
  ^bb0(%round: index, %h: tensor<2x8xf32>):
    %exists = arith.cmpi slt, %round, %length : index
    ingot.check %exists else 3 "no such row"
    %row = ingot.slice %xs from [%round, 0, 0] step [1, 1, 1] : tensor<?x2x8xf32> -> tensor<1x2x8xf32>
    %x = ingot.reshape %row : tensor<1x2x8xf32> -> tensor<2x8xf32>
    %p = ingot.dot %x [0, 2], %w [2, 1] : tensor<2x8xf32>, tensor<8x8xf32> -> tensor<2x8xf32>
    %next = ingot.mul %h, %p : tensor<2x8xf32>
    %done = arith.addi %round, %c1 : index
    %again = arith.cmpi slt, %done, %n : index
    ingot.next %again, %next : tensor<2x8xf32>
  }
  return %ends#0 : tensor<2x8xf32>
}

// CHECK-LABEL: @a_product_that_is_only_written_comes_after_the_loop
//       CHECK:   ingot.while
//   CHECK-NOT:     ingot.dot
//       CHECK:     ingot.next
//       CHECK:   ingot.dot %{{.+}} [0, 1, 3], %arg3 [3, 2]
func.func @a_product_that_is_only_written_comes_after_the_loop(%n: index, %xs: tensor<?x2x8xf32>, %start: tensor<2x8xf32>, %w: tensor<8x8xf32>) -> tensor<?x2x8xf32> {
  %blank = ingot.undefined [%n] : tensor<?x2x8xf32>
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %starts = arith.cmpi slt, %c0, %n : index
  %rounds, %ends:2 = ingot.while %starts (%start, %blank) varying [[], []] : tensor<2x8xf32>, tensor<?x2x8xf32> {
  ^bb0(%round: index, %h: tensor<2x8xf32>, %ys: tensor<?x2x8xf32>):
    %next = ingot.tanh %h : tensor<2x8xf32>
    %p = ingot.dot %next [0, 2], %w [2, 1] : tensor<2x8xf32>, tensor<8x8xf32> -> tensor<2x8xf32>
    %y = ingot.reshape %p : tensor<2x8xf32> -> tensor<1x2x8xf32>
    %written = ingot.update_slice %ys, %y from [%round, 0, 0] step [1, 1, 1] [%n] : tensor<1x2x8xf32> into tensor<?x2x8xf32>
    %done = arith.addi %round, %c1 : index
    %again = arith.cmpi slt, %done, %n : index
    ingot.next %again, %next, %written : tensor<2x8xf32>, tensor<?x2x8xf32>
  }
  return %ends#1 : tensor<?x2x8xf32>
}

// CHECK-LABEL: @a_loop_that_only_copies_goes
//   CHECK-NOT:   ingot.while
func.func @a_loop_that_only_copies_goes(%n: index, %xs: tensor<?x2x8xf32>, %start: tensor<2x8xf32>, %w: tensor<8x8xf32>) -> tensor<?x2x8xf32> {
  %blank = ingot.undefined [%n] : tensor<?x2x8xf32>
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %starts = arith.cmpi slt, %c0, %n : index
  %rounds, %ends:1 = ingot.while %starts (%blank) varying [[]] : tensor<?x2x8xf32> {
  ^bb0(%round: index, %ys: tensor<?x2x8xf32>):
    %row = ingot.slice %xs from [%round, 0, 0] step [1, 1, 1] : tensor<?x2x8xf32> -> tensor<1x2x8xf32>
    %x = ingot.reshape %row : tensor<1x2x8xf32> -> tensor<2x8xf32>
    %y = ingot.reshape %x : tensor<2x8xf32> -> tensor<1x2x8xf32>
    %written = ingot.update_slice %ys, %y from [%round, 0, 0] step [1, 1, 1] [%n] : tensor<1x2x8xf32> into tensor<?x2x8xf32>
    %done = arith.addi %round, %c1 : index
    %again = arith.cmpi slt, %done, %n : index
    ingot.next %again, %written : tensor<?x2x8xf32>
  }
  return %ends#0 : tensor<?x2x8xf32>
}
