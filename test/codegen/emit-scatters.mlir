// RUN: ingot-opt %s --ingot-fuse --plan-merge-loops --plan-elide-copies --plan-emit-cpu-kernels | FileCheck %s

// CHECK-LABEL: @a_row_that_is_left_out_is_branched_around
//       CHECK:   %[[SUM:.+]] = arith.addf %{{.+}} : vector<32xf32>
//       CHECK:   scf.if
//       CHECK:     llvm.store %[[SUM]]
func.func @a_row_that_is_left_out_is_branched_around(%table: tensor<50x32xf32>, %ids: tensor<90xi32>, %x: tensor<90x32xf32>) -> tensor<50x32xf32> {
  %0 = ingot.scatter add %table at %ids, %x axis 0 : tensor<90xi32>, tensor<90x32xf32> into tensor<50x32xf32>
  return %0 : tensor<50x32xf32>
}

// CHECK-LABEL: @a_single_extreme_is_stored_only_if_it_changes
//       CHECK:   arith.cmpi sgt, {{.+}} : i32
//  CHECK-NEXT:   %[[LARGER:.+]] = arith.select
//       CHECK:   %[[CHANGES:.+]] = arith.cmpi ne, %[[LARGER]]
//       CHECK:   %[[NEEDED:.+]] = arith.andi {{.*}}%[[CHANGES]]
//       CHECK:   scf.if %[[NEEDED]]
//       CHECK:     llvm.store %[[LARGER]]
func.func @a_single_extreme_is_stored_only_if_it_changes(%table: tensor<50xi32>, %ids: tensor<90xi32>, %x: tensor<90xi32>) -> tensor<50xi32> {
  %0 = ingot.scatter max %table at %ids, %x axis 0 : tensor<90xi32>, tensor<90xi32> into tensor<50xi32>
  return %0 : tensor<50xi32>
}

// CHECK-LABEL: @a_run_of_equal_indices_is_merged_in_vectors
//       CHECK:   arith.cmpi eq, {{.+}} : vector<8xi32>
//       CHECK:   scf.for {{.+}} -> (vector<8xf32>)
//       CHECK:   llvm.store {{.+}} : f32
func.func @a_run_of_equal_indices_is_merged_in_vectors(%table: tensor<50xf32>, %ids: tensor<900xi32>, %x: tensor<900xf32>) -> tensor<50xf32> {
  %0 = ingot.scatter min %table at %ids, %x axis 0 : tensor<900xi32>, tensor<900xf32> into tensor<50xf32>
  return %0 : tensor<50xf32>
}

// CHECK-LABEL: @floats_are_added_in_order
//   CHECK-NOT:   vector<8xi32>
//       CHECK:   arith.addf {{.+}} : f32
func.func @floats_are_added_in_order(%table: tensor<50xf32>, %ids: tensor<900xi32>, %x: tensor<900xf32>) -> tensor<50xf32> {
  %0 = ingot.scatter add %table at %ids, %x axis 0 : tensor<900xi32>, tensor<900xf32> into tensor<50xf32>
  return %0 : tensor<50xf32>
}
