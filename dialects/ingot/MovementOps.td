// Ops that make tensors, or move elements without changing them.

#ifndef INGOT_MOVEMENT_OPS_TD
#define INGOT_MOVEMENT_OPS_TD

include "dialects/ingot/IngotBase.td"

def Ingot_ConstantOp
    : Ingot_Op<"constant", [Pure, ConstantLike, AllTypesMatch<["value", "result"]>]> {
  let summary = "a dense tensor, or one element, known at compile time";
  let arguments = (ins TypedAttrInterface:$value);
  let results = (outs Ingot_Numbers:$result);
  let assemblyFormat = "attr-dict $value";
  let hasFolder = 1;
}

def Ingot_IotaOp : Ingot_SizedOp<"iota", (ins I64Attr:$axis), "`axis` $axis SIZES type($result)",
                                 [], Ingot_Indices> {
  let summary = "each element's position along one axis";
  let hasVerifier = 1;
}

def Ingot_DimOp : Ingot_Op<"dim", [Pure]> {
  let summary = "a run-time size of a feed, or of another tensor whose op does not list it";
  let arguments = (ins Ingot_Tensor:$input, I64Attr:$axis);
  let results = (outs Index:$result);
  let assemblyFormat = "$input `,` $axis attr-dict `:` type($input)";
}

// Only when a plan is made do elements other than sizes and conditions pass through these.
def Ingot_HostScalar : AnyTypeOf<[Index, AnySignlessInteger, F32, F64]>;
def Ingot_RankZero : 0DTensorOf<[AnySignlessInteger, F32, F64]>;

def Ingot_FromScalarOp : Ingot_Op<"from_scalar", [Pure]> {
  let summary = "a size or a condition as a tensor of rank 0";
  let arguments = (ins Ingot_HostScalar:$input);
  let results = (outs Ingot_RankZero:$result);
  let assemblyFormat = "$input attr-dict `:` type($input) `->` type($result)";
}

def Ingot_ToScalarOp : Ingot_Op<"to_scalar", [Pure]> {
  let summary = "a tensor of rank 0 as a size or a condition";
  let arguments = (ins Ingot_RankZero:$input);
  let results = (outs Ingot_HostScalar:$result);
  let assemblyFormat = "$input attr-dict `:` type($input) `->` type($result)";
}

// A view's elements are its input's at positions that are linear in its own, so kernels read
// through it for free.
class Ingot_ViewOp<string mnemonic, dag rest, string syntax, list<Trait> traits = []>
    : Ingot_SizedOp<mnemonic, !con((ins Ingot_Tensor:$input), rest),
                    "$input " # syntax # " SIZES type($input) `->` type($result)",
                    traits # [Ingot_View, AllElementTypesMatch<["input", "result"]>]> {
  let hasVerifier = 1;
}

def Ingot_ReshapeOp : Ingot_ViewOp<"reshape", (ins), ""> {
  let summary = "the same elements, in row-major order, in another shape";
  let description = [{
    It also renames a run-time dimension, once a check has shown that two are equal.
  }];
}

def Ingot_BroadcastOp : Ingot_ViewOp<"broadcast", (ins DenseI64ArrayAttr:$axes), "`axes` $axes"> {
  let summary = "repeats a tensor";
  let description = [{
    Axis `i` of the input becomes axis `axes[i]` of the result; `axes` increases. It has that
    axis's size or size 1, and which of the two may be known only at run time.

    ```mlir
    %rows = ingot.broadcast %bias axes [1] [%n] : tensor<8xf32> -> tensor<?x8xf32>
    ```
  }];
}

def Ingot_TransposeOp
    : Ingot_ViewOp<"transpose", (ins DenseI64ArrayAttr:$permutation), "`by` $permutation"> {
  let summary = "axis `i` of the result is axis `permutation[i]` of the input";
}

// Position `i` of an axis of the part is position `start + i * step` of the whole.
defvar sliceArguments = (ins Variadic<Index>:$starts, DenseI64ArrayAttr:$staticStarts,
                             Variadic<Index>:$steps, DenseI64ArrayAttr:$staticSteps);
defvar sliceSyntax = "`from` custom<DynamicIndexList>($starts, $staticStarts) "
                     "`step` custom<DynamicIndexList>($steps, $staticSteps)";
defvar sliceMethods = [{
  Shape getStartDims() { return getDims(getStaticStarts(), getStarts()); }
  Shape getStepDims() { return getDims(getStaticSteps(), getSteps()); }
}];

def Ingot_SliceOp : Ingot_ViewOp<"slice", sliceArguments, sliceSyntax, [AttrSizedOperandSegments]> {
  let summary = "evenly spaced elements, which must all exist; a step may be negative, but not 0";
  let extraClassDeclaration = sliceMethods;
}

def Ingot_UpdateSliceOp : Ingot_SizedOp<"update_slice",
    !con((ins Ingot_Tensor:$base, Ingot_Tensor:$update), sliceArguments),
    !strconcat("$base `,` $update ", sliceSyntax, " SIZES type($update) `into` type($result)"),
    [AttrSizedOperandSegments, AllTypesMatch<["base", "result"]>,
     AllElementTypesMatch<["base", "update"]>, AllRanksMatch<["base", "update"]>]> {
  let summary = "`base` with one slice replaced; with a constant `base`, padding";
  let extraClassDeclaration = sliceMethods;
}

def Ingot_ConcatOp : Ingot_SizedOp<"concat", (ins Variadic<Ingot_Tensor>:$inputs, I64Attr:$axis),
    "$inputs `axis` $axis SIZES type($inputs) `->` type($result)", [AttrSizedOperandSegments]> {
  let summary = "joins tensors along an axis";
  let hasVerifier = 1;
}

defvar windowArguments = (ins I64Attr:$axis, DenseI64ArrayAttr:$strides,
                              DenseI64ArrayAttr:$dilations);
defvar windowSyntax = "`axis` $axis `strides` $strides `dilations` $dilations";

def Ingot_WindowsOp : Ingot_ViewOp<"windows", windowArguments, windowSyntax> {
  let summary = "sliding windows";
  let description = [{
    Windows slide over as many axes as there are strides, starting at `axis`. The result has the
    windows' positions in the place of those axes, and then the positions within a window:
    `result[n, y, x, i, j, c] = input[n, y * stride0 + i * dilation0, x * stride1 + j * dilation1, c]`.
    Every window lies inside the input.

    There is no op for convolution or pooling. A convolution of any rank, with or without groups,
    is a `dot` of windows, and pooling is a `reduce` of them. Being a view, they are never stored.

    ```mlir
    %w = ingot.windows %x axis 1 strides [1, 1] dilations [1, 1]
        : tensor<2x28x28x1xf32> -> tensor<2x24x24x5x5x1xf32>
    ```
  }];
}

def Ingot_OverlapAddOp : Ingot_SizedOp<"overlap_add",
    !con((ins Ingot_Tensor:$input), windowArguments),
    !strconcat("$input ", windowSyntax, " SIZES type($input) `->` type($result)"),
    [AllElementTypesMatch<["input", "result"]>]> {
  let summary = "the transpose of `windows`: adds each window to its place in a tensor of zeros";
  let hasVerifier = 1;
}

def Ingot_GatherOp : Ingot_SizedOp<"gather",
    (ins Ingot_Tensor:$input, Ingot_Indices:$indices, I64Attr:$axis),
    "$input `at` $indices `axis` $axis SIZES type($input) `,` type($indices) `->` type($result)",
    [AllElementTypesMatch<["input", "result"]>]> {
  let summary = "picks along an axis, which the axes of `indices` replace";
  let description = [{
    An index outside the axis is clamped. The axis may be empty only if the result is.
  }];
  let hasVerifier = 1;
}

def Ingot_ScatterOp : Ingot_SizedOp<"scatter",
    (ins Ingot_Combiner:$combiner, Ingot_Tensor:$base, Ingot_Indices:$indices,
         Ingot_Tensor:$updates, I64Attr:$axis),
    "$combiner $base `at` $indices `,` $updates `axis` $axis SIZES "
    "type($indices) `,` type($updates) `into` type($result)",
    [AllTypesMatch<["base", "result"]>, AllElementTypesMatch<["base", "updates"]>]> {
  let summary = "combines `updates` with the elements of `base` that `gather` would pick";
  let description = [{
    Updates apply in row-major order, so with `replace` the last one wins. An update whose index is
    outside the axis is left out.
  }];
  let hasVerifier = 1;
}

#endif
