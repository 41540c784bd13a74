// RUN: ingot-opt %s --plan-assign-slots | FileCheck %s

// CHECK-LABEL: @a_chain_takes_turns_in_two_slots
//  CHECK-NEXT:   plan.buffer temporary 0
//  CHECK-NEXT:   plan.buffer temporary 1
//  CHECK-NEXT:   plan.buffer temporary 0
func.func @a_chain_takes_turns_in_two_slots(%n: index, %in: !plan.buffer) {
  %a = plan.buffer temporary
  %b = plan.buffer temporary
  %c = plan.buffer temporary
  plan.reserve %a [%n] : f32
  plan.copy %in to %a [%n] : f32
  plan.reserve %b [%n] : f32
  plan.copy %a to %b [%n] : f32
  plan.reserve %c [%n] : f32
  plan.copy %b to %c [%n] : f32
  return
}

// CHECK-LABEL: @a_large_slot_is_kept_for_a_large_tensor
//  CHECK-NEXT:   plan.buffer temporary 0
//  CHECK-NEXT:   plan.buffer temporary 1
func.func @a_large_slot_is_kept_for_a_large_tensor(%in: !plan.buffer) {
  %large = plan.buffer temporary
  %small = plan.buffer temporary
  plan.reserve %large [100000] : f32
  plan.copy %in to %large [100000] : f32
  plan.reserve %small [10] : f32
  plan.copy %in to %small [10] : f32
  return
}

// CHECK-LABEL: @what_a_loop_reads_lives_until_it_ends
//  CHECK-NEXT:   plan.buffer temporary 0
//  CHECK-NEXT:   plan.buffer temporary 1
func.func @what_a_loop_reads_lives_until_it_ends(%again: i1, %in: !plan.buffer, %out: !plan.buffer) {
  %outer = plan.buffer temporary
  %inner = plan.buffer temporary
  plan.reserve %outer [8] : f32
  plan.copy %in to %outer [8] : f32
  scf.while : () -> () {
    scf.condition(%again)
  } do {
    plan.copy %outer to %out [8] : f32
    plan.reserve %inner [8] : f32
    plan.copy %in to %inner [8] : f32
    scf.yield
  }
  return
}

// CHECK-LABEL: @what_threads_share_out_keeps_a_slot_for_its_shape
//  CHECK-NEXT:   plan.buffer temporary 0
//  CHECK-NEXT:   plan.buffer temporary 1
//  CHECK-NEXT:   plan.buffer temporary 0
func.func @what_threads_share_out_keeps_a_slot_for_its_shape(%in: !plan.buffer) {
  %wide = plan.buffer temporary
  %narrow = plan.buffer temporary
  %again = plan.buffer temporary
  plan.reserve %wide [128, 512] : f32
  plan.copy %in to %wide [65536] : f32
  plan.reserve %narrow [128, 256] : f32
  plan.copy %in to %narrow [32768] : f32
  plan.reserve %again [128, 512] : f32
  plan.copy %in to %again [65536] : f32
  return
}

// CHECK-LABEL: @what_no_core_could_hold_shares_with_any_shape
//  CHECK-NEXT:   plan.buffer temporary 0
//  CHECK-NEXT:   plan.buffer temporary 0
func.func @what_no_core_could_hold_shares_with_any_shape(%in: !plan.buffer) {
  %wide = plan.buffer temporary
  %narrow = plan.buffer temporary
  plan.reserve %wide [1024, 1024] : f32
  plan.copy %in to %wide [1048576] : f32
  plan.reserve %narrow [1024, 512] : f32
  plan.copy %in to %narrow [524288] : f32
  return
}
