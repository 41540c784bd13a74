// The `ingot` dialect itself, and the types, traits and base classes of its ops.

#ifndef INGOT_BASE_TD
#define INGOT_BASE_TD

include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Ingot_Dialect : Dialect {
  let name = "ingot";
  let cppNamespace = "::ingot";
  let summary = "Tensors as values, with ordered state";
  let description = [{
    The narrow core that every TensorFlow op and built-in is made of. Only these ops have gradient
    rules and code generation.

    A run-time dimension is an SSA `index` value, computed with `arith`. An op whose result has
    such dimensions takes them as its last operands, `[%n]`, so a shape is never more than one step
    away and never keeps a tensor alive. Any dimension may be 0.

    Ops on tensors never fail: each has a result for every value of its elements. What the user must
    be told about is tested first, by `ingot.check`. Shapes are the builder's to get right.

    `i1` is `bool`, signless integers are signed, and `ui8` to `ui64` are unsigned. The attribute
    `ingot.device` on any op says where it was placed.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::func::FuncDialect",
                           "::mlir::scf::SCFDialect"];
  let hasConstantMaterializer = 1;
  let useDefaultTypePrinterParser = 1;
}

// Inside a kernel, and in host code, elementwise ops work on single elements.
class Ingot_TensorOrElement<list<Type> elements>
    : AnyTypeOf<!listconcat([RankedTensorOf<elements>], elements)>;
def Ingot_Floats : Ingot_TensorOrElement<[AnyFloat]>;
def Ingot_Integers : Ingot_TensorOrElement<[AnyInteger]>;
def Ingot_Bools : Ingot_TensorOrElement<[I1]>;
def Ingot_Numbers : Ingot_TensorOrElement<[AnyFloat, AnyInteger]>;
def Ingot_Tensor : RankedTensorOf<[AnyFloat, AnyInteger]>;
def Ingot_Indices : RankedTensorOf<[AnyInteger]>;

def Ingot_Sized : NativeOpTrait<"Sized"> { let cppNamespace = "::ingot"; }
def Ingot_Elementwise : NativeOpTrait<"Elementwise"> { let cppNamespace = "::ingot"; }
def Ingot_View : NativeOpTrait<"View"> { let cppNamespace = "::ingot"; }

class Ingot_Enum<string name, string summary, list<I32EnumAttrCase> cases>
    : I32EnumAttr<name, summary, cases> {
  let cppNamespace = "::ingot";
}

def Ingot_Predicate : Ingot_Enum<"Predicate", "comparison", [
  I32EnumAttrCase<"Equal", 0, "eq">, I32EnumAttrCase<"NotEqual", 1, "ne">,
  I32EnumAttrCase<"Less", 2, "lt">, I32EnumAttrCase<"LessEqual", 3, "le">,
  I32EnumAttrCase<"Greater", 4, "gt">, I32EnumAttrCase<"GreaterEqual", 5, "ge">]>;

// On `bool`, `max` is "any" and `min` is "all". `replace` is for `scatter` alone.
def Ingot_Combiner : Ingot_Enum<"Combiner", "way to combine two elements", [
  I32EnumAttrCase<"Add", 0, "add">, I32EnumAttrCase<"Mul", 1, "mul">,
  I32EnumAttrCase<"Max", 2, "max">, I32EnumAttrCase<"Min", 3, "min">,
  I32EnumAttrCase<"Replace", 4, "replace">]>;

class Ingot_Op<string mnemonic, list<Trait> traits = []> : Op<Ingot_Dialect, mnemonic, traits>;

// A pure op with one result, whose run-time sizes follow its `inputs`.
class Ingot_SizedOp<string mnemonic, dag inputs, string syntax, list<Trait> traits = [],
                    Type resultType = Ingot_Tensor>
    : Ingot_Op<mnemonic, !listconcat([Pure, Ingot_Sized], traits)> {
  let arguments = !con(inputs, (ins Variadic<Index>:$sizes));
  let results = (outs resultType:$result);
  defvar ending = " (` ` `[` $sizes^ `]`)? attr-dict `:` ";
  let assemblyFormat = !subst("SIZES", ending, syntax);
}

#endif
