// RUN: ingot-opt %s --ingot-fuse --verify-diagnostics

func.func @gradients_come_first(%x: tensor<8xf32>) -> tensor<8xf32> {
  // expected-error @below {{must be differentiated before it is fused}}
  %0 = ingot.watch %x : tensor<8xf32>
  return %0 : tensor<8xf32>
}
