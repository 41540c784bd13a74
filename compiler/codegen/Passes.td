// The passes that turn a plan into the LLVM dialect, in the order in which they run.

include "mlir/Pass/PassBase.td"

defvar vectorUnitOptions = [
  Option<"vectorBytes", "vector-bytes", "int64_t", "32", "The size of a vector register">,
  Option<"vectorRegisters", "vector-registers", "int64_t", "16", "The number of them">,
  Option<"cacheBytes", "cache-bytes", "int64_t", "524288", "The size of the second-level cache">];

def PackFactors : Pass<"plan-pack-factors", "::mlir::func::FuncOp"> {
  let summary = "Puts the right factors of a CPU's contractions into panels ahead of their kernels";
  let description = [{
    A constant is packed at compile time, and a tensor that a loop leaves alone once in that loop.
    The pass makes temporaries, so it runs before slots are assigned.
  }];
  let options = vectorUnitOptions;
}

def EmitGpuKernels : Pass<"plan-emit-gpu-kernels", "::mlir::ModuleOp"> {
  let summary = "Turns each kernel, chain and group on the GPU into a `gpu.func` and its launch";
  let description = [{
    Equal launches share a function. How threads divide a sum follows from shapes alone.
  }];
  let options = [
    Option<"architecture", "architecture", "int64_t", "80", "The least compute capability">,
    Option<"allowsTf32", "tf32", "bool", "false", "Whether `f32` products may use TensorFloat-32">];
}

def CompileGpuKernels : Pass<"plan-compile-gpu-kernels", "::mlir::ModuleOp"> {
  let summary = "Replaces the `gpu.module` with its PTX, in the attribute `plan.ptx`";
  let options = [
    Option<"architecture", "architecture", "int64_t", "80", "The least compute capability">,
    Option<"libdevice", "libdevice", "std::string", "", "The math library, if not the toolkit's">];
}

def EmitCpuKernels : Pass<"plan-emit-cpu-kernels", "::mlir::ModuleOp"> {
  let summary = "Turns each kernel into tasks of vector code, and host scalars into `arith`";
  let description = [{
    Contractions get register tiles, and other kernels vector loops. A kernel of a single point runs
    on the host. Tasks follow from shapes alone, so no result depends on the number of threads.
  }];
  let options = vectorUnitOptions;
  let dependentDialects = ["::mlir::math::MathDialect", "::mlir::vector::VectorDialect"];
}

def OutlineKernels : Pass<"plan-outline-kernels", "::mlir::ModuleOp"> {
  let summary = "Moves the body of each `plan.tasks` to a function; equal bodies share one";
}

def ExpandMath : Pass<"plan-expand-math", "::mlir::ModuleOp"> {
  let summary = "Turns transcendental functions into polynomials on vectors, or calls to libm";
  let dependentDialects = ["::mlir::LLVM::LLVMDialect", "::mlir::scf::SCFDialect",
                           "::mlir::vector::VectorDialect"];
}

def LowerHost : Pass<"plan-lower-host", "::mlir::ModuleOp"> {
  let summary = "Turns what is left of the plan into calls to the runtime, and defines `ingot_code`";
  let description = [{ It needs unstructured control flow, since a failure returns at once. }];
  let options = [Option<"architecture", "gpu-architecture", "int64_t", "80",
                        "The compute capability that the PTX is for">];
  let dependentDialects = ["::mlir::cf::ControlFlowDialect"];
}
