# heapsake_add_test(TARGET [NAME name] [POLICY file] [EACH_CASE] [FRAMEWORK gtest|catch2|benchmark]
#                   [WORKING_DIRECTORY folder] [OPTIONS option...] [ARGS argument...])
#
# Adds a test that runs TARGET under `heapsake check`, with the label "memory". With a POLICY, the
# targets NAME-budgets and heapsake-budgets write or refresh that file.
# docs/test-suites.md has the rest.

cmake_policy(PUSH)
cmake_policy(VERSION 3.13...3.25)

# Finds the framework by the header of heapsake's that a source of the target includes.
function(_heapsake_find_framework target result)
  get_target_property(sources ${target} SOURCES)
  get_target_property(folder ${target} SOURCE_DIR)
  foreach(source IN LISTS sources)
    get_filename_component(path "${source}" ABSOLUTE BASE_DIR "${folder}")
    if(EXISTS "${path}")
      file(STRINGS "${path}" lines REGEX "^[ \t]*#[ \t]*include.*heapsake-")
      if(lines MATCHES "heapsake-(gtest|catch2|benchmark)\\.h")
        set(${result} ${CMAKE_MATCH_1} PARENT_SCOPE)
      endif()
    endif()
  endforeach()
endfunction()

# Lets heapsake-benchmark.h find each benchmark's loop, even in a static Google Benchmark.
function(_heapsake_wrap_benchmark target)
  target_compile_definitions(${target} PRIVATE HEAPSAKE_BENCHMARK_WRAP)
  target_link_options(${target} PRIVATE
    "LINKER:--wrap=_ZN9benchmark5State16StartKeepRunningEv"
    "LINKER:--wrap=_ZN9benchmark5State17FinishKeepRunningEv")
endfunction()

# The cases are known only once the program is built, so ctest finds them each time that it starts.
# Sets `script` to a file that does so or, run by itself, refreshes the policy.
function(_heapsake_add_each_case)
  get_property(scripts GLOBAL PROPERTY _heapsake_scripts)
  set(stem "${CMAKE_CURRENT_BINARY_DIR}/${arg_NAME}-cases")
  set(program "$<TARGET_FILE:${target}>")
  set(content "")
  foreach(variable IN ITEMS command program rules arg_NAME arg_FRAMEWORK arg_POLICY arg_ARGS
                            arg_WORKING_DIRECTORY)
    string(APPEND content "set(heapsake_${variable} [==[${${variable}}]==])\n")
  endforeach()
  file(GENERATE OUTPUT "${stem}-$<CONFIG>.cmake"
       CONTENT "${content}include([==[${scripts}/heapsake-each-case.cmake]==])\n")

  get_property(has_many_configurations GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
  if(has_many_configurations)
    file(WRITE "${stem}.cmake" "include(\"${stem}-\${CTEST_CONFIGURATION_TYPE}.cmake\" OPTIONAL)\n")
  else()
    file(GENERATE OUTPUT "${stem}.cmake" CONTENT "include([==[${stem}-$<CONFIG>.cmake]==])\n")
  endif()
  set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES "${stem}.cmake")
  set(script "${stem}-$<CONFIG>.cmake" PARENT_SCOPE)
endfunction()

function(heapsake_add_test target)
  cmake_parse_arguments(PARSE_ARGV 1 arg EACH_CASE "NAME;POLICY;FRAMEWORK;WORKING_DIRECTORY"
                        "OPTIONS;ARGS")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "heapsake_add_test does not take ${arg_UNPARSED_ARGUMENTS}")
  endif()
  if(NOT arg_NAME)
    set(arg_NAME "${target}.memory")
  endif()
  if(NOT arg_WORKING_DIRECTORY)
    set(arg_WORKING_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  endif()
  if(NOT arg_FRAMEWORK)
    _heapsake_find_framework(${target} arg_FRAMEWORK)
  endif()
  if(arg_EACH_CASE AND NOT arg_FRAMEWORK MATCHES "^(gtest|catch2|benchmark)$")
    message(FATAL_ERROR "heapsake_add_test: no source of ${target} includes heapsake-gtest.h, "
                        "heapsake-catch2.h or heapsake-benchmark.h. If another file does, give "
                        "FRAMEWORK gtest, catch2 or benchmark.")
  endif()

  get_property(command GLOBAL PROPERTY _heapsake_command)
  get_property(headers GLOBAL PROPERTY _heapsake_include)
  target_include_directories(${target} SYSTEM PRIVATE "${headers}")
  if(arg_FRAMEWORK STREQUAL "benchmark")
    _heapsake_wrap_benchmark(${target})
  endif()

  set(rules --no-leaks ${arg_OPTIONS})
  if(arg_POLICY)
    get_filename_component(arg_POLICY "${arg_POLICY}" ABSOLUTE)
    set(rules --policy "${arg_POLICY}" ${arg_OPTIONS})
  endif()
  if(arg_EACH_CASE)
    _heapsake_add_each_case()
    set(refresh "${CMAKE_COMMAND}" -D heapsake_refresh=ON -P "${script}")
  else()
    add_test(NAME "${arg_NAME}" COMMAND "${command}" check ${rules} -- $<TARGET_FILE:${target}> ${arg_ARGS}
             WORKING_DIRECTORY "${arg_WORKING_DIRECTORY}")
    set_tests_properties("${arg_NAME}" PROPERTIES LABELS memory)
    set(refresh "${command}" policy --update "${arg_POLICY}" -- $<TARGET_FILE:${target}> ${arg_ARGS})
  endif()

  if(arg_POLICY)
    add_custom_target("${arg_NAME}-budgets" COMMAND ${refresh}
                      WORKING_DIRECTORY "${arg_WORKING_DIRECTORY}" VERBATIM)
    add_dependencies("${arg_NAME}-budgets" ${target})
    if(NOT TARGET heapsake-budgets)
      add_custom_target(heapsake-budgets)
    endif()
    add_dependencies(heapsake-budgets "${arg_NAME}-budgets")
  endif()
endfunction()

cmake_policy(POP)
