find_package(GTest REQUIRED)

add_executable(ingot-link-tests LibraryTest.cpp TargetTest.cpp)
target_link_libraries(ingot-link-tests PRIVATE IngotLink GTest::gtest_main)
add_test(NAME link COMMAND ingot-link-tests)
