// The `plan` dialect: kernels, buffers and runtime calls, in the order in which they happen.

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Plan_Dialect : Dialect {
  let name = "plan";
  let cppNamespace = "::ingot::plan";
  let summary = "What the host does in one call of an entry";
  let description = [{
    An entry is a function without arguments or results. It names buffers, makes them large enough,
    and runs kernels on them. Scalars stay in registers: the host computes them with `ingot`'s
    elementwise ops on single elements and sizes with `arith`, and kernels use them directly.
    `ingot.check` keeps its meaning, and branches and loops are `scf`, carrying scalars alone.
  }];
  let dependentDialects = ["::ingot::IngotDialect", "::mlir::LLVM::LLVMDialect"];
  let useDefaultTypePrinterParser = 1;
}

def Plan_Buffer : TypeDef<Plan_Dialect, "Buffer"> {
  let mnemonic = "buffer";
  let summary = "a piece of storage, which may move when it grows; tensors lie in it densely";
}

def Plan_Element : AnyTypeOf<[AnyFloat, AnyInteger]>;
def Plan_Pointer : Type<CPred<"::llvm::isa<::mlir::LLVM::LLVMPointerType>($_self)">, "pointer">,
                   BuildableType<"::mlir::LLVM::LLVMPointerType::get($_builder.getContext())">;
def Plan_Sized : NativeOpTrait<"Sized"> { let cppNamespace = "::ingot"; }

def Plan_Storage : I32EnumAttr<"Storage", "whose storage it is", [
  I32EnumAttrCase<"Temporary", 0, "temporary">, I32EnumAttrCase<"Feed", 1, "feed">,
  I32EnumAttrCase<"Fetch", 2, "fetch">, I32EnumAttrCase<"Variable", 3, "variable">]> {
  let cppNamespace = "::ingot::plan";
}

def Plan_Reduction : I32EnumAttr<"Reduction", "what a reduction computes", [
  I32EnumAttrCase<"Add", 0, "add">, I32EnumAttrCase<"Mul", 1, "mul">,
  I32EnumAttrCase<"Max", 2, "max">, I32EnumAttrCase<"Min", 3, "min">,
  I32EnumAttrCase<"ArgMax", 4, "arg_max">, I32EnumAttrCase<"ArgMin", 5, "arg_min">]> {
  let cppNamespace = "::ingot::plan";
}

class Plan_Op<string mnemonic, list<Trait> traits = []> : Op<Plan_Dialect, mnemonic, traits>;

//===--- Buffers ---------------------------------------------------------------------------===//

def Plan_BufferOp : Plan_Op<"buffer", [MemoryEffects<[MemAlloc]>]> {
  let summary = "storage that the session owns, or a feed";
  let description = [{
    A temporary has no number, and is distinct from all others, until slots are assigned.
  }];
  let arguments = (ins Plan_Storage:$storage, OptionalAttr<I64Attr>:$number);
  let results = (outs Plan_Buffer:$result);
  let assemblyFormat = "$storage ($number^)? attr-dict";
}

def Plan_ConstantOp : Plan_Op<"constant", [Pure]> {
  let summary = "read-only storage in the library";
  let arguments = (ins ElementsAttr:$value);
  let results = (outs Plan_Buffer:$result);
  let assemblyFormat = "$value attr-dict";
}

defvar sizesSyntax = "custom<DynamicIndexList>($sizes, $staticSizes)";
defvar sizesArguments = (ins Variadic<Index>:$sizes, DenseI64ArrayAttr:$staticSizes);
defvar sizesMethods = [{ Shape getShape() { return getDims(getStaticSizes(), getSizes()); } }];

def Plan_ReserveOp : Plan_Op<"reserve", [MemoryEffects<[MemWrite]>]> {
  let summary = "makes a buffer large enough for a tensor, losing its contents if it grows";
  let description = [{
    With `keeping` the contents stay, and growing step by step takes linear time. It fails if memory
    runs out, and may if the call has been cancelled.
  }];
  let arguments = !con((ins Plan_Buffer:$buffer), sizesArguments,
                       (ins TypeAttr:$elementType, UnitAttr:$keeping));
  let assemblyFormat = !strconcat("$buffer (`keeping` $keeping^)? ", sizesSyntax,
                                  " attr-dict `:` $elementType");
  let extraClassDeclaration = sizesMethods;
}

class Plan_TransferOp<string mnemonic, string meaning>
    : Plan_Op<mnemonic, [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = meaning;
  let arguments = !con((ins Plan_Buffer:$source, Plan_Buffer:$target), sizesArguments,
                       (ins TypeAttr:$elementType));
  let assemblyFormat = !strconcat("$source `to` $target ", sizesSyntax,
                                  " attr-dict `:` $elementType");
  let extraClassDeclaration = sizesMethods;
}

def Plan_CopyOp : Plan_TransferOp<"copy", "copies a whole tensor; most are elided">;
def Plan_MoveOp : Plan_TransferOp<"move",
    "hands a tensor from one temporary to another by exchanging their storage">;

def Plan_PutOp : Plan_Op<"put", [MemoryEffects<[MemWrite]>]> {
  let summary = "before fusion: leaves a tensor in a buffer, to cross the edge of a loop or branch";
  let arguments = (ins AnyRankedTensor:$value, Plan_Buffer:$buffer);
  let assemblyFormat = "$value `into` $buffer attr-dict `:` type($value)";
}

def Plan_TakeOp : Plan_Op<"take", [MemoryEffects<[MemRead]>, Plan_Sized]> {
  let summary = "before fusion: the tensor that was last put into a buffer";
  let arguments = (ins Plan_Buffer:$buffer, Variadic<Index>:$sizes);
  let results = (outs AnyRankedTensor:$result);
  let assemblyFormat = "$buffer (` ` `[` $sizes^ `]`)? attr-dict `:` type($result)";
}

def Plan_TensorOp : Plan_Op<"tensor", [Pure, Plan_Sized]> {
  let summary = "what a buffer holds when the result is used, for a check's message or a routine";
  let arguments = (ins Plan_Buffer:$buffer, Variadic<Index>:$sizes);
  let results = (outs AnyRankedTensor:$result);
  let assemblyFormat = "$buffer (` ` `[` $sizes^ `]`)? attr-dict `:` type($result)";
}

//===--- The session -----------------------------------------------------------------------===//

def Plan_FeedSizeOp : Plan_Op<"feed_size", [Pure]> {
  let summary = "a run-time size of a feed";
  let arguments = (ins I64Attr:$feed, I64Attr:$axis);
  let results = (outs Index:$result);
  let assemblyFormat = "$feed `axis` $axis attr-dict";
}

def Plan_FetchSizesOp : Plan_Op<"fetch_sizes", [MemoryEffects<[MemWrite]>]> {
  let summary = "reports every size of every fetch";
  let arguments = sizesArguments;
  let assemblyFormat = !strconcat(sizesSyntax, " attr-dict");
  let extraClassDeclaration = sizesMethods;
}

def Plan_IsInitializedOp : Plan_Op<"is_initialized", [MemoryEffects<[MemRead]>]> {
  let summary = "whether a variable has a value";
  let arguments = (ins I64Attr:$variable);
  let results = (outs I1:$result);
  let assemblyFormat = "$variable attr-dict";
}

def Plan_CommitOp : Plan_Op<"commit", [MemoryEffects<[MemWrite]>]> {
  let summary = "ends an update of variables, and marks them initialized";
  let description = [{ Nothing can fail between the update's first store and this op. }];
  let arguments = (ins DenseI64ArrayAttr:$variables);
  let assemblyFormat = "$variables attr-dict";
}

def Plan_PollOp : Plan_Op<"poll", [MemoryEffects<[MemWrite]>]> {
  let summary = "starts a loop's round, and now and then fails if the call should end";
  let assemblyFormat = "attr-dict";
}

def Plan_CallOp : Plan_Op<"call", [MemoryEffects<[MemRead, MemWrite]>, AttrSizedOperandSegments]> {
  let summary = "calls a routine of the runtime, and gives its outputs' run-time sizes";
  let arguments = (ins StrAttr:$routine, OptionalAttr<I64Attr>:$resource,
                       Variadic<AnyRankedTensor>:$inputs, Variadic<Plan_Buffer>:$outputs,
                       TypeArrayAttr:$outputTypes);
  let results = (outs Variadic<Index>:$sizes);
  let assemblyFormat = [{
    $routine (`on` $resource^)? `(` ($inputs^ `:` type($inputs))? `)`
    `into` `(` $outputs `)` $outputTypes attr-dict (`->` type($sizes)^)?
  }];
}

//===--- Kernels ---------------------------------------------------------------------------===//

defvar extentsMethods = [{
  Shape getExtentDims() { return getDims(getStaticExtents(), getExtents()); }
  ::mlir::Block &getBlock() { return getBody().front(); }
}];

def Plan_KernelOp : Plan_Op<"kernel", [RecursiveMemoryEffects, NoTerminator, SingleBlock]> {
  let summary = "runs a body on single elements at every point of a nest of loops";
  let description = [{
    Points are independent, unless the kernel has `ordered` loops: those from `ordered[0]` up to
    `ordered[1]` run in order, and the loops after them are independent only within one such round.
    Stores come last in their block, and a kernel holds at most one `reduce`. It cannot fail.

    ```mlir
    plan.kernel [%n, 8] {
      %at = plan.index [0, 8, 1]
      %x = plan.load %input[%at] : f32
      %y = ingot.mul %x, %factor : f32
      plan.store %y, %output[%at] : f32
    }
    ```
  }];
  let arguments = (ins Variadic<Index>:$extents, DenseI64ArrayAttr:$staticExtents,
                       OptionalAttr<DenseI64ArrayAttr>:$ordered);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = [{
    custom<DynamicIndexList>($extents, $staticExtents) (`ordered` $ordered^)? attr-dict-with-keyword
    $body
  }];
  let extraClassDeclaration = extentsMethods;
  let hasRegionVerifier = 1;
}

def Plan_ChainOp : Plan_Op<"chain", [RecursiveMemoryEffects, NoTerminator, SingleBlock]> {
  let summary = "kernels that each task, or each block of threads, runs in turn on its own rows";
  let description = [{
    The points of each kernel, in row-major order, fall into `rows` equal parts, and a row needs
    nothing that another row writes. That fuses a softmax or a normalization.

    On a CPU, a temporary that is declared in the chain is reserved for one row, and lies in a thread's
    scratch memory. On a GPU, a chain of one row fuses any guards and kernels that are small enough for
    a block; outside a guard, none of them has ordered loops or is tiled as a contraction.
  }];
  let arguments = (ins Index:$rows);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = "$rows attr-dict-with-keyword $body";
  let extraClassDeclaration = [{ ::mlir::Block &getBlock() { return getBody().front(); } }];
}

def Plan_ReduceOp : Plan_Op<"reduce",
    [RecursiveMemoryEffects, HasParent<"KernelOp">, AttrSizedOperandSegments]> {
  let summary = "combines what its body yields over further loops";
  let description = [{
    Each result has the meaning of `ingot.reduce` or `ingot.arg_reduce`. One that adds the product
    of two loads is a contraction, which back ends tile.

    With `of %total`, the kernel's first loop counts the parts of a longer reduction. The first loop
    here then has only the rounds that are left of `%total` in the last part.
  }];
  let arguments = (ins DenseI32ArrayAttr:$kinds, Variadic<Index>:$extents,
                       DenseI64ArrayAttr:$staticExtents, Optional<Index>:$total);
  let results = (outs Variadic<Plan_Element>:$values);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = [{
    custom<Reductions>($kinds) custom<DynamicIndexList>($extents, $staticExtents) (`of` $total^)?
    attr-dict `:` type($values) $body
  }];
  let extraClassDeclaration = extentsMethods # [{
    Reduction getKind(size_t result) { return static_cast<Reduction>(getKinds()[result]); }
    ::mlir::OperandRange getTerms() { return getBlock().getTerminator()->getOperands(); }
  }];
  let hasRegionVerifier = 1;
}

def Plan_YieldOp : Plan_Op<"yield", [Pure, Terminator, HasParent<"ReduceOp">]> {
  let summary = "one term for each result of a reduction";
  let arguments = (ins Variadic<Plan_Element>:$terms);
  let assemblyFormat = "$terms attr-dict `:` type($terms)";
}

def Plan_IndexOp : Plan_Op<"index", [Pure]> {
  let summary = "an offset, plus a stride times the position in each enclosing loop";
  let description = [{
    The offset comes first, then the strides from the outermost loop in. Every view of a tensor,
    from a transpose to a convolution's windows, comes down to these.
  }];
  let arguments = (ins Variadic<Index>:$coefficients, DenseI64ArrayAttr:$staticCoefficients);
  let results = (outs I64:$result);
  let assemblyFormat = "custom<DynamicIndexList>($coefficients, $staticCoefficients) attr-dict";
  let hasVerifier = 1;
}

def Plan_LoadOp : Plan_Op<"load", [MemoryEffects<[MemRead]>]> {
  let summary = "reads the element at a position";
  let arguments = (ins Plan_Buffer:$buffer, I64:$position);
  let results = (outs Plan_Element:$result);
  let assemblyFormat = "$buffer `[` $position `]` attr-dict `:` type($result)";
}

def Plan_StoreOp : Plan_Op<"store", [MemoryEffects<[MemWrite]>]> {
  let summary = "writes the element at a position";
  let arguments = (ins Plan_Element:$value, Plan_Buffer:$buffer, I64:$position);
  let assemblyFormat = "$value `,` $buffer `[` $position `]` attr-dict `:` type($value)";
}

//===--- Kernels once they are code --------------------------------------------------------===//

def Plan_AddressOp : Plan_Op<"address", [MemoryEffects<[MemRead]>]> {
  let summary = "where a buffer is now";
  let arguments = (ins Plan_Buffer:$buffer);
  let results = (outs Plan_Pointer:$result);
  let assemblyFormat = "$buffer attr-dict";
}

def Plan_TasksOp : Plan_Op<"tasks", [RecursiveMemoryEffects, NoTerminator, SingleBlock]> {
  let summary = "runs its body for each of `count` tasks, on any thread";
  let description = [{ The body gets the task's number and its thread's scratch memory. }];
  let arguments = (ins Index:$count, I64Attr:$scratchBytes);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = "$count `scratch` $scratchBytes attr-dict-with-keyword $body";
}

def Plan_LaunchOp : Plan_Op<"launch", [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "`tasks` whose body is a function, which finds each argument in 8 bytes of its own";
  let arguments = (ins FlatSymbolRefAttr:$kernel, Index:$count, I64Attr:$scratchBytes,
                       Variadic<AnyType>:$arguments);
  let assemblyFormat = [{
    $kernel `tasks` $count `scratch` $scratchBytes (`(` $arguments^ `:` type($arguments) `)`)?
    attr-dict
  }];
}

include "dialects/plan/GpuOps.td"
