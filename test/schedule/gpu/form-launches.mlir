// RUN: ingot-opt %s --plan-form-launches | FileCheck %s

// CHECK-LABEL: @independent_kernels_form_a_group
// CHECK-NEXT: plan.reserve
// CHECK-NEXT: plan.group
// CHECK-COUNT-2: plan.kernel
func.func @independent_kernels_form_a_group(%a: !plan.buffer, %b: !plan.buffer, %c: !plan.buffer) {
  plan.kernel [100000] attributes {plan.gpu} {
    %from = plan.index [0, 1]
    %x = plan.load %a[%from] : f32
    %to = plan.index [0, 1]
    plan.store %x, %b[%to] : f32
  }
  plan.reserve %c [100000] : f32
  plan.kernel [100000] attributes {plan.gpu} {
    %from = plan.index [0, 1]
    %x = plan.load %a[%from] : f32
    %to = plan.index [0, 1]
    plan.store %x, %c[%to] : f32
  }
  return
}

// CHECK-LABEL: @small_kernels_chain_in_one_block
// CHECK: plan.chain %c1 
// CHECK-COUNT-2: plan.kernel
func.func @small_kernels_chain_in_one_block(%a: !plan.buffer, %b: !plan.buffer, %c: !plan.buffer) {
  plan.kernel [100] attributes {plan.gpu} {
    %from = plan.index [0, 1]
    %x = plan.load %a[%from] : f32
    %to = plan.index [0, 1]
    plan.store %x, %b[%to] : f32
  }
  plan.kernel [100] attributes {plan.gpu} {
    %from = plan.index [99, -1]
    %x = plan.load %b[%from] : f32
    %to = plan.index [0, 1]
    plan.store %x, %c[%to] : f32
  }
  return
}

// CHECK-LABEL: @a_row_chains_with_its_own_sum
// CHECK: plan.chain %arg0
// CHECK-COUNT-2: plan.kernel
func.func @a_row_chains_with_its_own_sum(%n: index, %a: !plan.buffer, %b: !plan.buffer, %c: !plan.buffer) {
  plan.kernel [%n] attributes {plan.gpu} {
    %sum = plan.reduce add [500] : f32 {
      %from = plan.index [0, 500, 1]
      %x = plan.load %a[%from] : f32
      plan.yield %x : f32
    }
    %to = plan.index [0, 1]
    plan.store %sum, %b[%to] : f32
  }
  plan.kernel [%n, 500] attributes {plan.gpu} {
    %from = plan.index [0, 1, 0]
    %x = plan.load %b[%from] : f32
    %to = plan.index [0, 500, 1]
    plan.store %x, %c[%to] : f32
  }
  return
}

// CHECK-LABEL: @a_row_that_needs_other_rows_gets_a_new_launch
// CHECK-NOT: plan.chain
// CHECK-NOT: plan.group
func.func @a_row_that_needs_other_rows_gets_a_new_launch(%a: !plan.buffer, %b: !plan.buffer, %c: !plan.buffer) {
  plan.kernel [500] attributes {plan.gpu} {
    %sum = plan.reduce add [500] : f32 {
      %from = plan.index [0, 500, 1]
      %x = plan.load %a[%from] : f32
      plan.yield %x : f32
    }
    %to = plan.index [0, 1]
    plan.store %sum, %b[%to] : f32
  }
  plan.kernel [500, 500] attributes {plan.gpu} {
    %from = plan.index [0, 0, 1]
    %x = plan.load %b[%from] : f32
    %to = plan.index [0, 500, 1]
    plan.store %x, %c[%to] : f32
  }
  return
}

// CHECK-LABEL: @a_kernel_stays_before_the_reserve_of_its_input
// CHECK-NEXT: plan.kernel
// CHECK-NOT: plan.chain
func.func @a_kernel_stays_before_the_reserve_of_its_input(%a: !plan.buffer, %b: !plan.buffer, %c: !plan.buffer) {
  plan.kernel [100] attributes {plan.gpu} {
    %from = plan.index [0, 1]
    %x = plan.load %a[%from] : f32
    %to = plan.index [0, 1]
    plan.store %x, %b[%to] : f32
  }
  plan.reserve %a [200] : f32
  plan.kernel [100] attributes {plan.gpu} {
    %from = plan.index [0, 1]
    %x = plan.load %b[%from] : f32
    %to = plan.index [0, 1]
    plan.store %x, %a[%to] : f32
  }
  return
}

// CHECK-LABEL: @an_update_stays_before_a_check
// CHECK: plan.buffer variable
// CHECK-NEXT: plan.kernel
// CHECK-NOT: plan.group
func.func @an_update_stays_before_a_check(%ok: i1, %a: !plan.buffer, %b: !plan.buffer, %c: !plan.buffer) {
  %variable = plan.buffer variable 0 {plan.gpu}
  plan.kernel [100] attributes {plan.gpu} {
    %from = plan.index [0, 1]
    %x = plan.load %a[%from] : f32
    %to = plan.index [0, 1]
    plan.store %x, %variable[%to] : f32
  }
  ingot.check %ok else 3 "failed"
  plan.kernel [100] attributes {plan.gpu} {
    %from = plan.index [0, 1]
    %x = plan.load %a[%from] : f32
    %to = plan.index [0, 1]
    plan.store %x, %b[%to] : f32
  }
  return
}
