// The `flow` dialect: what `break`, `continue` and `return` are until the control-flow pass.

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Flow_Dialect : Dialect {
  let name = "flow";
  let cppNamespace = "::ingot::flow";
  let summary = "Early exits";
  let description = [{
    `return` leaves a scope around its function's body, and `continue` one around its loop's.
    `break` leaves a scope around the whole round, whose first result says whether another follows.
  }];
  let dependentDialects = ["::ingot::IngotDialect"];
  let useDefaultTypePrinterParser = 1;
}

def Flow_Label : TypeDef<Flow_Dialect, "Label"> {
  let mnemonic = "label";
  let summary = "names the scope that a `flow.leave` ends";
}

def Flow_ScopeOp : Op<Flow_Dialect, "scope", [RecursiveMemoryEffects, SingleBlock, NoTerminator]> {
  let summary = "runs its body until something in it leaves";
  let description = [{
    The results are the values of the `flow.leave` that ran. If none did, they are undefined.

    ```mlir
    %y = flow.scope -> tensor<f32> {
    ^bb0(%return: !flow.label):
      scf.if %isNegative {
        flow.leave %return, %zero : tensor<f32>
      }
      %root = ingot.sqrt %x : tensor<f32>
      flow.leave %return, %root : tensor<f32>
    }
    ```
  }];
  let results = (outs Variadic<AnyType>:$values);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "(`->` type($values)^)? attr-dict-with-keyword $region";
  let extraClassDeclaration = [{
    ::mlir::BlockArgument getLabel() { return getBody()->getArgument(0); }
    ::llvm::SmallVector<LeaveOp> getLeaves();
  }];
  let hasRegionVerifier = 1;
}

def Flow_LeaveOp : Op<Flow_Dialect, "leave", [MemoryEffects<[MemWrite]>]> {
  let summary = "ends a scope, and the branches, loops and scopes between here and there";
  let arguments = (ins Flow_Label:$label, Variadic<AnyType>:$values);
  let assemblyFormat = "$label (`,` $values^ `:` type($values))? attr-dict";
}
