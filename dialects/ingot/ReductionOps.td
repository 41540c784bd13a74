// Ops that combine many elements, in any order that is the same on every run.

#ifndef INGOT_REDUCTION_OPS_TD
#define INGOT_REDUCTION_OPS_TD

include "dialects/ingot/IngotBase.td"

def Ingot_ReduceOp : Ingot_SizedOp<"reduce",
    (ins Ingot_Combiner:$combiner, Ingot_Tensor:$input, DenseI64ArrayAttr:$axes),
    "$combiner $input `axes` $axes SIZES type($input) `->` type($result)",
    [AllElementTypesMatch<["input", "result"]>]> {
  let summary = "combines along `axes`, which increase, and drops them";
  let description = [{
    No elements give the combiner's identity: 0, 1, the lowest value or the highest (an infinity for
    floats). `max` and `min` keep NaN.
  }];
  let hasVerifier = 1;
}

def Ingot_ArgReduceOp : Ingot_SizedOp<"arg_reduce",
    (ins Ingot_Combiner:$combiner, Ingot_Tensor:$input, DenseI64ArrayAttr:$axes),
    "$combiner $input `axes` $axes SIZES type($input) `->` type($result)", [], Ingot_Indices> {
  let summary = "the row-major position within `axes` of the first `max` or `min`";
  let description = [{
    NaN is passed over, and the result is 0 if nothing beats the combiner's identity. The result's
    type must hold every position.
  }];
  let hasVerifier = 1;
}

def Ingot_ScanOp : Ingot_SizedOp<"scan",
    (ins Ingot_Combiner:$combiner, Ingot_Tensor:$input, I64Attr:$axis),
    "$combiner $input `axis` $axis SIZES type($result)", [AllTypesMatch<["input", "result"]>]> {
  let summary = "combines each element with all those before it along an axis";
  let hasVerifier = 1;
}

def Ingot_DotOp : Ingot_SizedOp<"dot",
    (ins Ingot_Tensor:$lhs, DenseI64ArrayAttr:$lhsLabels,
         Ingot_Tensor:$rhs, DenseI64ArrayAttr:$rhsLabels),
    "$lhs $lhsLabels `,` $rhs $rhsLabels SIZES type($lhs) `,` type($rhs) `->` type($result)",
    [AllElementTypesMatch<["lhs", "rhs", "result"]>]> {
  let summary = "sum of products, as in Einstein's notation";
  let description = [{
    Each axis of an operand has a label. Those below the result's rank are the result's axes, and
    are in one operand or both. The others follow without a gap, are in both, and are summed over.

    ```mlir
    %c = ingot.dot %a [0, 2], %b [2, 1] : tensor<2x3xf32>, tensor<3x4xf32> -> tensor<2x4xf32>
    ```
  }];
  let hasVerifier = 1;
}

#endif
