// What lives in a session, and the ops with effects. Effects happen in the order of the IR.

#ifndef INGOT_STATE_OPS_TD
#define INGOT_STATE_OPS_TD

include "dialects/ingot/IngotBase.td"

defvar usesSymbols = DeclareOpInterfaceMethods<SymbolUserOpInterface>;

def Ingot_VariableOp : Ingot_Op<"variable", [Symbol]> {
  let summary = "a tensor of a fixed shape that the session keeps under `fullName`";
  let arguments = (ins SymbolNameAttr:$sym_name, StrAttr:$fullName,
                       TypeAttrOf<AnyStaticShapeTensor>:$type);
  let assemblyFormat = "$sym_name $fullName attr-dict `:` $type";
}

def Ingot_ReadOp : Ingot_Op<"read", [MemoryEffects<[MemRead]>, usesSymbols]> {
  let summary = "a variable's present value; it must be initialized";
  let arguments = (ins FlatSymbolRefAttr:$variable);
  let results = (outs AnyStaticShapeTensor:$result);
  let assemblyFormat = "$variable attr-dict `:` type($result)";
}

def Ingot_IsInitializedOp : Ingot_Op<"is_initialized", [MemoryEffects<[MemRead]>]> {
  let summary = "whether a variable has a value";
  let arguments = (ins FlatSymbolRefAttr:$variable);
  let results = (outs I1:$result);
  let assemblyFormat = "$variable attr-dict";
}

def Ingot_AssignOp : Ingot_Op<"assign", [MemoryEffects<[MemWrite]>, usesSymbols]> {
  let summary = "gives distinct variables new values: all of them or, if the call fails, none";
  let arguments = (ins FlatSymbolRefArrayAttr:$variables, Variadic<AnyStaticShapeTensor>:$values);
  let assemblyFormat = "$variables `=` $values attr-dict `:` type($values)";
}

def Ingot_CheckOp : Ingot_Op<"check", [MemoryEffects<[MemWrite]>]> {
  let summary = "ends the call with `status` unless the condition holds";
  let description = [{
    Each `{}` in the message stands for the next of `values`, and `{{` for a brace. The op's
    location gives the node and its frames.
  }];
  let arguments = (ins I1:$condition, I32Attr:$status, StrAttr:$message,
                       Variadic<AnyTypeOf<[Index, Ingot_Tensor]>>:$values);
  let assemblyFormat = [{
    $condition `else` $status $message (`(` $values^ `:` type($values) `)`)? attr-dict
  }];
}

def Ingot_ResourceOp : Ingot_Op<"resource", [Symbol]> {
  let summary = "an object of the runtime, such as an iterator or a random stream";
  let description = [{ `config` is JSON, whose form the runtime defines for each `kind`. }];
  let arguments = (ins SymbolNameAttr:$sym_name, StrAttr:$fullName, StrAttr:$kind, StrAttr:$config);
  let assemblyFormat = "$sym_name $fullName `kind` $kind `config` $config attr-dict";
}

def Ingot_ExternOp : Ingot_Op<"extern", [DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "calls a routine of the runtime, which sizes its own results and may fail";
  let description = [{
    Without `effects` it depends on its inputs alone, and is dropped if nothing uses it.
  }];
  let arguments = (ins StrAttr:$routine, OptionalAttr<FlatSymbolRefAttr>:$resource,
                       UnitAttr:$hasEffects, Variadic<Ingot_Tensor>:$inputs);
  let results = (outs Variadic<Ingot_Tensor>:$outputs);
  let assemblyFormat = [{
    (`effects` $hasEffects^)? $routine ($resource^)? `(` $inputs `)` attr-dict `:`
    functional-type($inputs, $outputs)
  }];
}

#endif
