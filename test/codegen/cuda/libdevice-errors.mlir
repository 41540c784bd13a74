// DEFINE: %{compile} = not ingot-opt %s --plan-emit-gpu-kernels --plan-compile-gpu-kernels=libdevice
// RUN: %{compile}=%t.missing 2>&1 | FileCheck %s --check-prefix=MISSING
// RUN: %{compile}=%s 2>&1 | FileCheck %s --check-prefix=DAMAGED
// RUN: echo > %t.empty
// RUN: %{compile}=%t.empty 2>&1 | FileCheck %s --check-prefix=EMPTY

// MISSING: error: math on a GPU needs libdevice.10.bc from the CUDA toolkit at compile time; install the toolkit, or set CUDA_HOME to its folder
// DAMAGED: error: cannot read '{{.+}}':
//   EMPTY: error: '{{.+}}' lacks the function '__nv_fmodf'

func.func @remainder(%x: f32) {
  %y = plan.buffer fetch 0 {plan.gpu}
  plan.kernel [] attributes {plan.gpu} {
    %at = plan.index [0]
    %old = plan.load %y[%at] : f32
    %new = ingot.rem %old, %x : f32
    plan.store %new, %y[%at] : f32
  }
  return
}
