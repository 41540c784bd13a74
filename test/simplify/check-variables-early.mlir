// RUN: ingot-opt %s --ingot-check-variables-early | FileCheck %s

ingot.variable @v "v" : tensor<f32>

// CHECK-LABEL: @errors_keep_their_order
//       CHECK:   ingot.is_initialized @v
//       CHECK:   scf.if
//       CHECK:     scf.if %arg1 {
//  CHECK-NEXT:       ingot.check %arg0 else 3 "first"
//       CHECK:     ingot.check %{{.+}} else 9 "second"
//       CHECK:   ingot.while
//       CHECK:     ingot.check %{{.+}} else 3 "first"
//  CHECK-NEXT:     }
//  CHECK-NEXT:     ingot.next
func.func @errors_keep_their_order(%go: i1, %start: i1) {
  %rounds, %last = ingot.while %go (%start) varying [[]] : i1 {
  ^bb0(%round: index, %isSuspect: i1):
    scf.if %isSuspect {
      ingot.check %go else 3 "first"
    }
    %ready = ingot.is_initialized @v
    ingot.check %ready else 9 "second"
    ingot.next %go, %go : i1
  }
  return
}

// CHECK-LABEL: @check_behind_an_effect_stays
//  CHECK-NEXT:   ingot.while
//       CHECK:     ingot.is_initialized
func.func @check_behind_an_effect_stays(%go: i1) {
  %rounds = ingot.while %go () varying [] {
  ^bb0(%round: index):
    ingot.extern effects "print"() : () -> ()
    %ready = ingot.is_initialized @v
    ingot.check %ready else 9 "missing"
    ingot.next %go
  }
  return
}
