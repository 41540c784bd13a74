set(INGOT_TEST_PYTHON /usr/bin/python3 CACHE FILEPATH "A Python with NumPy and pytest")

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
add_test(NAME lit COMMAND ${LLVM_TOOLS_BINARY_DIR}/lit -sv ${CMAKE_CURRENT_BINARY_DIR})

add_test(NAME pytest COMMAND ${INGOT_TEST_PYTHON} -m pytest WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(pytest PROPERTIES ENVIRONMENT
  "INGOT=$<TARGET_FILE:ingot>;INGOT_BUILD=${PROJECT_BINARY_DIR};INGOT_PTXAS=$<$<BOOL:${INGOT_PTXAS}>:${INGOT_PTXAS}>")

add_subdirectory(link)
add_subdirectory(data)
add_subdirectory(runtime)
add_subdirectory(text)
add_subdirectory(fuzz)
add_subdirectory(cuda)
