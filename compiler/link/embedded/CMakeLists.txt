# IngotEmbedded: the files that the compiler links into every library, as data.

find_program(INGOT_PYTHON python3 HINTS /usr/bin REQUIRED)
find_program(INGOT_LLD ld.lld HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)
find_program(INGOT_NM llvm-nm HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)

# Sets `variable` to the path that the C++ compiler prints when given the other arguments.
function(ask_compiler variable)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} ${ARGN}
                  OUTPUT_VARIABLE path OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(NOT EXISTS "${path}")
    message(FATAL_ERROR "The C++ compiler lacks ${path}; ./dev build installs what is needed.")
  endif()
  set(${variable} ${path} PARENT_SCOPE)
endfunction()

# The runtime as one object, with what it needs of the C++ library. Without crtbeginS.o a library
# crashes in dlclose, and libc_nonshared.a holds atexit.
ask_compiler(begin -print-file-name=crtbeginS.o)
ask_compiler(end -print-file-name=crtendS.o)
foreach(name libstdc++.a libgcc_eh.a libgcc.a libc_nonshared.a)
  ask_compiler(archive -print-file-name=${name})
  list(APPEND archives ${archive})
endforeach()
add_custom_command(
  OUTPUT runtime.o
  COMMAND ${INGOT_LLD} --relocatable --strip-debug -o runtime.o
          ${begin} $<TARGET_OBJECTS:IngotRuntime> ${archives} ${end}
  DEPENDS IngotRuntime $<TARGET_OBJECTS:IngotRuntime>
  COMMAND_EXPAND_LISTS VERBATIM)

# Every helper that LLVM's code may call. GCC 12's libgcc lacks those for bfloat16.
ask_compiler(builtins --rtlib=compiler-rt -print-libgcc-file-name)
file(CREATE_LINK ${builtins} ${CMAKE_CURRENT_BINARY_DIR}/builtins.a SYMBOLIC)

function(add_stub stub soname)
  ask_compiler(library -print-file-name=${soname})
  add_custom_command(
    OUTPUT ${stub}
    COMMAND ${INGOT_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/make_stub.py
            --cc ${CMAKE_C_COMPILER} --nm ${INGOT_NM} ${library} ${stub}
    DEPENDS make_stub.py ${library}
    VERBATIM)
endfunction()

add_stub(libc.so libc.so.6)
add_stub(libm.so libm.so.6)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  add_stub(loader.so ld-linux-aarch64.so.1)
else()
  add_stub(loader.so ld-linux-x86-64.so.2)
endif()

add_custom_command(
  OUTPUT Files.o
  COMMAND ${CMAKE_C_COMPILER} -c ${CMAKE_CURRENT_SOURCE_DIR}/Files.s -o Files.o
          -I${CMAKE_CURRENT_BINARY_DIR} -I${PROJECT_SOURCE_DIR}
  DEPENDS Files.s runtime.o ${builtins} libc.so libm.so loader.so
          ${PROJECT_SOURCE_DIR}/runtime/Api.h
  VERBATIM)
add_library(IngotEmbedded STATIC ${CMAKE_CURRENT_BINARY_DIR}/Files.o)
set_target_properties(IngotEmbedded PROPERTIES LINKER_LANGUAGE C)
