set(INGOT_TEST_PYTHON /usr/bin/python3 CACHE FILEPATH "A Python with NumPy and pytest")

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
add_test(NAME lit COMMAND ${LLVM_TOOLS_BINARY_DIR}/lit -sv ${CMAKE_CURRENT_BINARY_DIR})

# In two halves, which run side by side.
set(back_end test/codegen test/cuda test/schedule)
list(TRANSFORM back_end PREPEND --ignore= OUTPUT_VARIABLE front_end)
foreach(half back_end front_end)
  add_test(NAME pytest_${half} COMMAND ${INGOT_TEST_PYTHON} -m pytest ${${half}}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_property(TEST pytest_${half} PROPERTY ENVIRONMENT
    INGOT=$<TARGET_FILE:ingot> INGOT_BUILD=${PROJECT_BINARY_DIR}
    INGOT_PTXAS=$<$<BOOL:${INGOT_PTXAS}>:${INGOT_PTXAS}>)
endforeach()

add_subdirectory(link)
add_subdirectory(data)
add_subdirectory(runtime)
add_subdirectory(text)
add_subdirectory(fuzz)
add_subdirectory(cuda)
