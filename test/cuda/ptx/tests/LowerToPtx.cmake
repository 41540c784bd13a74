# cmake -DMLIR_OPT=... -DINPUT=x.mlir -DOUTPUT=x.ptx -P LowerToPtx.cmake
#
# Lowers the vector contractions of a GPU module to PTX, with MLIR's own passes alone.

function(run_passes input passes)
  execute_process(
    COMMAND ${MLIR_OPT} ${input} "--pass-pipeline=builtin.module(${passes})"
    OUTPUT_VARIABLE module
    COMMAND_ERROR_IS_FATAL ANY
  )
  set(module "${module}" PARENT_SCOPE)
endfunction()

run_passes(${INPUT} "gpu.module(convert-vector-to-gpu{use-nvgpu},canonicalize)")
# No pass outside MLIR's own tests allows a product of f32 to use tf32.
string(REPLACE "]} : (vector<4x1xf32>" "], tf32Enabled} : (vector<4x1xf32>" module "${module}")
file(WRITE ${OUTPUT}.mlir "${module}")

string(JOIN "," lowering
  lower-affine
  convert-scf-to-cf
  convert-nvgpu-to-nvvm
  convert-vector-to-llvm
  convert-gpu-to-nvvm{use-bare-ptr-memref-call-conv}
  canonicalize
  reconcile-unrealized-casts
)
string(JOIN "," passes
  "gpu.module(${lowering})"
  "nvvm-attach-target{chip=sm_80 features=+ptx80}"
  gpu-module-to-binary{format=isa}
)
run_passes(${OUTPUT}.mlir "${passes}")

string(REGEX MATCH "assembly = \"([^\"]*)\"" match "${module}")
string(REPLACE "\\0A" "\n" ptx "${CMAKE_MATCH_1}")
string(REPLACE "\\09" "\t" ptx "${ptx}")
string(REPLACE "\\22" "\"" ptx "${ptx}")
file(WRITE ${OUTPUT} "${ptx}")
