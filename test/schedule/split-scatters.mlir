// RUN: ingot-opt %s --ingot-split-scatters | FileCheck %s
// RUN: ingot-opt %s --ingot-split-scatters --ingot-fold --ingot-remove-dead-code --ingot-fuse \
// RUN:   | FileCheck %s --check-prefix=PLAN

// CHECK-LABEL: @a_sum_into_few_places_has_a_part_for_256_updates
//       CHECK:   ingot.scatter add {{.*}}ingot.separate_parts{{.*}} into tensor<176xf32>
//       CHECK:   ingot.reduce add {{.*}} tensor<16x10xf32> -> tensor<10xf32>
//  PLAN-LABEL: @a_sum_into_few_places_has_a_part_for_256_updates
//        PLAN:   plan.kernel [16, 256] ordered [1, 2]
func.func @a_sum_into_few_places_has_a_part_for_256_updates(%ids: tensor<4096xi32>, %x: tensor<4096xf32>) -> tensor<10xf32> {
  %zeros = ingot.constant dense<0.0> : tensor<10xf32>
  %0 = ingot.scatter add %zeros at %ids, %x axis 0 : tensor<4096xi32>, tensor<4096xf32> into tensor<10xf32>
  return %0 : tensor<10xf32>
}

// CHECK-LABEL: @few_updates_stay_whole
//   CHECK-NOT:   ingot.reduce
func.func @few_updates_stay_whole(%ids: tensor<600xi32>, %x: tensor<600xf32>) -> tensor<10xf32> {
  %zeros = ingot.constant dense<0.0> : tensor<10xf32>
  %0 = ingot.scatter add %zeros at %ids, %x axis 0 : tensor<600xi32>, tensor<600xf32> into tensor<10xf32>
  return %0 : tensor<10xf32>
}

// CHECK-LABEL: @a_large_table_stays_whole
//   CHECK-NOT:   ingot.reduce
func.func @a_large_table_stays_whole(%ids: tensor<90000xi32>, %x: tensor<90000x256xf32>) -> tensor<8000x256xf32> {
  %zeros = ingot.constant dense<0.0> : tensor<8000x256xf32>
  %0 = ingot.scatter add %zeros at %ids, %x axis 0 : tensor<90000xi32>, tensor<90000x256xf32> into tensor<8000x256xf32>
  return %0 : tensor<8000x256xf32>
}

// CHECK-LABEL: @what_may_work_in_place_stays_whole
//   CHECK-NOT:   ingot.reduce
func.func @what_may_work_in_place_stays_whole(%base: tensor<10xf32>, %ids: tensor<4096xi32>, %x: tensor<4096xf32>) -> tensor<10xf32> {
  %0 = ingot.scatter add %base at %ids, %x axis 0 : tensor<4096xi32>, tensor<4096xf32> into tensor<10xf32>
  return %0 : tensor<10xf32>
}
