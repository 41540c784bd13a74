find_package(GTest REQUIRED)

add_executable(TextTests TextTest.cpp)
target_link_libraries(TextTests PRIVATE IngotText GTest::gtest_main)
add_test(NAME text COMMAND TextTests)
