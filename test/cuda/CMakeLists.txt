add_subdirectory(ptx)
if(INGOT_CUDA_INCLUDE_DIR)
  add_subdirectory(driver)
endif()
