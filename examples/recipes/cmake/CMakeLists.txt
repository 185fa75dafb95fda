# A library with tests and benchmarks, each gated on its memory.
cmake_minimum_required(VERSION 3.16)
project(words CXX)
enable_testing()

find_package(GTest REQUIRED)
find_package(benchmark REQUIRED)
find_package(heapsake REQUIRED)

add_library(words words.cpp)
target_compile_features(words PUBLIC cxx_std_17)

add_executable(words_test words_test.cpp)
target_link_libraries(words_test words GTest::gtest_main)
heapsake_add_test(words_test POLICY words_test.json EACH_CASE)

add_executable(words_benchmark words_benchmark.cpp)
target_link_libraries(words_benchmark words benchmark::benchmark)
heapsake_add_test(words_benchmark POLICY words_benchmark.json)
