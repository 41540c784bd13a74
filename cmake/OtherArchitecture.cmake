# A compiler on x86-64 also makes libraries for AArch64, if it has a runtime for that. Building one
# takes Debian's libstdc++-12-dev-arm64-cross.

option(INGOT_AARCH64 "Embed a runtime for AArch64, if its C++ library is installed" ON)

set(INGOT_OTHER_ARCHITECTURE "")
if(INGOT_AARCH64 AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  execute_process(
    COMMAND ${CMAKE_CXX_COMPILER} --target=aarch64-linux-gnu -print-file-name=libstdc++.a
    OUTPUT_VARIABLE cross_library OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  if(cross_library MATCHES aarch64 AND EXISTS "${cross_library}")
    set(INGOT_OTHER_ARCHITECTURE aarch64)
  else()
    message(STATUS "Skipping the runtime for AArch64: there is no C++ library for it")
  endif()
endif()
