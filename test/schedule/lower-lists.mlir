// RUN: ingot-opt %s --ingot-lower-lists --ingot-remove-dead-code | FileCheck %s --implicit-check-not='ingot.list'

// CHECK-LABEL: @static_elements_are_rows
//       CHECK:   ingot.while {{.+}} varying {{\[\[}}0]] : tensor<?x8xf32>
//       CHECK:     ingot.concat
//       CHECK:   ingot.slice
func.func @static_elements_are_rows(%x: tensor<8xf32>, %again: i1, %slot: index) -> tensor<8xf32> {
  %empty = ingot.empty_list : !ingot.list<tensor<8xf32>>
  %rounds, %all = ingot.while %again (%empty) varying [[]] : !ingot.list<tensor<8xf32>> {
  ^bb0(%round: index, %list: !ingot.list<tensor<8xf32>>):
    %longer = ingot.list_append %list, %x : !ingot.list<tensor<8xf32>>
    ingot.next %again, %longer : !ingot.list<tensor<8xf32>>
  }
  %element = ingot.list_get %all at %slot : !ingot.list<tensor<8xf32>>
  return %element : tensor<8xf32>
}

// CHECK-LABEL: @run_time_sizes_get_columns
//       CHECK:   scf.if %{{.+}} -> (tensor<?xf32>, tensor<?xi64>, tensor<?xi64>)
func.func @run_time_sizes_get_columns(%x: tensor<?x3xf32>, %keeps: i1, %slot: index) -> tensor<?x3xf32> {
  %empty = ingot.empty_list : !ingot.list<tensor<?x3xf32>>
  %list = scf.if %keeps -> !ingot.list<tensor<?x3xf32>> {
    %longer = ingot.list_append %empty, %x : !ingot.list<tensor<?x3xf32>>
    scf.yield %longer : !ingot.list<tensor<?x3xf32>>
  } else {
    scf.yield %empty : !ingot.list<tensor<?x3xf32>>
  }
  %rows = ingot.list_dim %list at %slot axis 0 : !ingot.list<tensor<?x3xf32>>
  %element = ingot.list_get %list at %slot [%rows] : !ingot.list<tensor<?x3xf32>>
  return %element : tensor<?x3xf32>
}

// CHECK-LABEL: @cotangents_of_nested_lists_add_up
//       CHECK:   ingot.while
//       CHECK:   ingot.add
func.func @cotangents_of_nested_lists_add_up(%x: tensor<2xf32>, %i: index, %j: index) -> tensor<2xf32> {
  %none = ingot.empty_list : !ingot.list<tensor<2xf32>>
  %inner = ingot.list_add %none at %i, %x : !ingot.list<tensor<2xf32>>
  %empty = ingot.empty_list : !ingot.list<!ingot.list<tensor<2xf32>>>
  %outer = ingot.list_add %empty at %j, %inner : !ingot.list<!ingot.list<tensor<2xf32>>>
  %twice = ingot.list_sum %outer, %outer : !ingot.list<!ingot.list<tensor<2xf32>>>
  %wide = ingot.list_cast %twice : !ingot.list<!ingot.list<tensor<2xf32>>> -> !ingot.list<!ingot.list<tensor<?xf32>>>
  %narrow = ingot.list_cast %wide : !ingot.list<!ingot.list<tensor<?xf32>>> -> !ingot.list<!ingot.list<tensor<2xf32>>>
  %found = ingot.list_get %narrow at %i or_zeros : !ingot.list<!ingot.list<tensor<2xf32>>>
  %element = ingot.list_get %found at %j or_zeros : !ingot.list<tensor<2xf32>>
  return %element : tensor<2xf32>
}
