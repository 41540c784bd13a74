# ingot_library(NAME [MLIR] SOURCES file... [LINK library...])
#
# One stage of the compiler as a static library. MLIR gives it the dialects' generated headers and
# the precompiled header, which cuts a file's compile time from about 15 s to 3.
function(ingot_library name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "MLIR" "" "SOURCES;LINK")
  add_library(${name} STATIC ${ARG_SOURCES})
  target_link_libraries(${name} PUBLIC ${ARG_LINK} LLVM)
  if(ARG_MLIR)
    ingot_use_mlir(${name})
  endif()
endfunction()

function(ingot_use_mlir target)
  target_link_libraries(${target} PUBLIC MLIR LLVM)
  target_precompile_headers(${target} REUSE_FROM IngotPrecompiled)
  target_compile_options(${target} PRIVATE "SHELL:-Xclang -fno-pch-timestamp")
  add_dependencies(${target} IngotGenerated)
endfunction()

# Everything that TableGen writes.
add_custom_target(IngotGenerated)

# ingot_passes(Stage): Passes.h.inc, with registerStagePasses(), from this folder's Passes.td.
# The stage's library depends on the target IngotStagePasses.
function(ingot_passes stage)
  set(LLVM_TARGET_DEFINITIONS Passes.td)
  mlir_tablegen(Passes.h.inc -gen-pass-decls -name ${stage})
  add_public_tablegen_target(Ingot${stage}Passes)
endfunction()
