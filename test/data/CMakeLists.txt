find_package(GTest REQUIRED)

add_executable(DataTests
  ArrayFileTest.cpp ConvertTest.cpp CsvTest.cpp FeedTest.cpp NumberTest.cpp Samples.cpp)
target_link_libraries(DataTests PRIVATE IngotData GTest::gtest_main)
add_test(NAME data COMMAND DataTests)
