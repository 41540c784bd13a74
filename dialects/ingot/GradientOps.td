// Ops that ask for gradients or steer them. `--ingot-differentiate` leaves none of them.

#ifndef INGOT_GRADIENT_OPS_TD
#define INGOT_GRADIENT_OPS_TD

include "dialects/ingot/IngotBase.td"

class Ingot_MarkerOp<string mnemonic, list<Trait> traits>
    : Ingot_Op<mnemonic, traits # [Ingot_Sized, AllTypesMatch<["input", "result"]>]> {
  let arguments = (ins Ingot_Tensor:$input, Variadic<Index>:$sizes);
  let results = (outs Ingot_Tensor:$result);
  let assemblyFormat = "$input (` ` `[` $sizes^ `]`)? attr-dict `:` type($result)";
}

def Ingot_WatchOp : Ingot_MarkerOp<"watch", [MemoryEffects<[MemAlloc]>]> {
  let summary = "its input, as a value of its own that nothing merges with an equal one";
}

def Ingot_StopGradientOp : Ingot_MarkerOp<"stop_gradient", [Pure]> {
  let summary = "its input, as a constant to every gradient";
}

def Ingot_CustomGradientOp : Ingot_Op<"custom_gradient",
    [RecursiveMemoryEffects, Ingot_Sized, AttrSizedOperandSegments,
     AllTypesMatch<["input", "result"]>]> {
  let summary = "its input, whose gradient goes to `sources` by a rule of its own";
  let description = [{
    The rule gets the result and its cotangent, and yields a cotangent for each source. It may use
    any value defined before, and is differentiated like other code for higher orders.

    ```mlir
    %y = ingot.custom_gradient %max of(%x : tensor<8xf32>) : tensor<8xf32> {
    ^bb0(%result: tensor<8xf32>, %cotangent: tensor<8xf32>):
      %positive = ingot.compare gt %result, %zeros : tensor<8xf32>
      %dx = ingot.select %positive, %cotangent, %zeros : tensor<8xf32>
      ingot.yield %dx : tensor<8xf32>
    }
    ```
  }];
  let arguments = (ins Ingot_Tensor:$input, Variadic<Ingot_Tensor>:$sources,
                       Variadic<Index>:$sizes);
  let results = (outs Ingot_Tensor:$result);
  let regions = (region SizedRegion<1>:$rule);
  let assemblyFormat = [{
    $input `of` `(` $sources `:` type($sources) `)` (` ` `[` $sizes^ `]`)? attr-dict `:`
    type($result) $rule
  }];
  let hasRegionVerifier = 1;
}

def Ingot_YieldOp : Ingot_Op<"yield", [Pure, Terminator, HasParent<"CustomGradientOp">]> {
  let summary = "the results of a region";
  let arguments = (ins Variadic<Ingot_Tensor>:$values);
  let assemblyFormat = "$values attr-dict `:` type($values)";
}

def Ingot_NoGradientOp : Ingot_Op<"no_gradient",
    [Pure, Ingot_Sized, AttrSizedOperandSegments, AllTypesMatch<["input", "result"]>]> {
  let summary = "its input; a gradient from it to `sources` is an error that names `userOp`";
  let arguments = (ins StrAttr:$userOp, Ingot_Tensor:$input, Variadic<Ingot_Tensor>:$sources,
                       Variadic<Index>:$sizes);
  let results = (outs Ingot_Tensor:$result);
  let assemblyFormat = [{
    $userOp $input `of` `(` $sources `:` type($sources) `)` (` ` `[` $sizes^ `]`)? attr-dict `:`
    type($result)
  }];
}

def Ingot_GradientOp : Ingot_Op<"gradient", [Pure]> {
  let summary = "derivatives of the sum of `output`";
  let description = [{
    The results are one dense gradient for each of `inputs`, which are results of `watch`; one for
    each of `variables`, summed over its reads; and two for each of `rowVariables`, which are only
    gathered from on axis 0: `i64` row numbers, which may repeat, and a row for each.
  }];
  let arguments = (ins Ingot_Tensor:$output, Variadic<Ingot_Tensor>:$inputs,
                       FlatSymbolRefArrayAttr:$variables,
                       FlatSymbolRefArrayAttr:$rowVariables);
  let results = (outs Variadic<Ingot_Tensor>:$gradients);
  let assemblyFormat = [{
    $output (`wrt` $inputs^)? `variables` $variables `rows` $rowVariables attr-dict `:`
    functional-type(operands, results)
  }];
}

#endif
