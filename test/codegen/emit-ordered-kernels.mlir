// RUN: ingot-opt %s --plan-place --ingot-fuse --plan-merge-loops --plan-elide-copies \
// RUN:   --plan-emit-gpu-kernels > %t
// RUN: FileCheck %s < %t
// RUN: FileCheck %s --check-prefix=CODE < %t

// In each function, the first launch copies the input.

// CHECK-LABEL: func.func @a_long_vector_is_scanned_in_pieces
//       CHECK:   plan.gpu_launch
//       CHECK:   plan.gpu_launch {{.*}} blocks %c6 threads 256
//       CHECK:   plan.gpu_launch {{.*}} blocks %c1 threads 256
//       CHECK:   plan.gpu_launch {{.*}} blocks %c383 threads 256
func.func @a_long_vector_is_scanned_in_pieces(%x: tensor<100000xf32>) -> tensor<100000xf32> {
  %0 = ingot.scan add %x axis 0 : tensor<100000xf32>
  return %0 : tensor<100000xf32>
}

// CHECK-LABEL: func.func @each_of_many_rows_has_a_warp
//       CHECK:   plan.gpu_launch
//       CHECK:   plan.gpu_launch {{.*}} blocks %c512 threads 256
//   CHECK-NOT:   plan.gpu_launch
func.func @each_of_many_rows_has_a_warp(%x: tensor<4096x5000xf32>) -> tensor<4096x5000xf32> {
  %0 = ingot.scan add %x axis 1 : tensor<4096x5000xf32>
  return %0 : tensor<4096x5000xf32>
}

// CHECK-LABEL: func.func @each_column_has_a_thread
//       CHECK:   plan.gpu_launch
//       CHECK:   plan.gpu_launch {{.*}} blocks %c16 threads 256
//   CHECK-NOT:   plan.gpu_launch
func.func @each_column_has_a_thread(%x: tensor<100x4096xf32>) -> tensor<100x4096xf32> {
  %0 = ingot.scan max %x axis 0 : tensor<100x4096xf32>
  return %0 : tensor<100x4096xf32>
}

// CHECK-LABEL: func.func @a_product_of_floats_keeps_its_order
//       CHECK:   plan.gpu_launch
//       CHECK:   plan.gpu_launch {{.*}} blocks %c1 threads 256
//   CHECK-NOT:   plan.gpu_launch
func.func @a_product_of_floats_keeps_its_order(%x: tensor<100000xf32>) -> tensor<100000xf32> {
  %0 = ingot.scan mul %x axis 0 : tensor<100000xf32>
  return %0 : tensor<100000xf32>
}

// CHECK-LABEL: func.func @a_scatter_loads_eight_rows_before_it_stores_one
//       CHECK:   plan.gpu_launch
//       CHECK:   plan.gpu_launch {{.*}} blocks %c128 threads 128
//         CODE:  nvvm.vote.sync ballot
//     CODE-NOT:  atomic
// CODE-COUNT-16: llvm.load {{.*}} -> vector<4xf32>
//  CODE-COUNT-8: llvm.store {{.*}} : vector<4xf32>
func.func @a_scatter_loads_eight_rows_before_it_stores_one(%table: tensor<5000x256xf32>, %ids: tensor<9000xi32>, %x: tensor<9000x256xf32>) -> tensor<5000x256xf32> {
  %0 = ingot.scatter add %table at %ids, %x axis 0 : tensor<9000xi32>, tensor<9000x256xf32> into tensor<5000x256xf32>
  return %0 : tensor<5000x256xf32>
}
