# Asks a test program for its cases. In ctest, it adds a test for each. As a script, it refreshes the
# policy from a run of each alone, since a case that runs first may allocate more.
# heapsake-add-test.cmake sets the variables.

cmake_policy(PUSH)
cmake_policy(VERSION 3.13...3.25)

function(_heapsake_ask)
  execute_process(COMMAND "${heapsake_program}" ${heapsake_arg_ARGS} ${ARGN}
                  WORKING_DIRECTORY "${heapsake_arg_WORKING_DIRECTORY}"
                  OUTPUT_VARIABLE listing ERROR_VARIABLE errors RESULT_VARIABLE status TIMEOUT 60)
  # Catch2 2 exits with the number of cases. A crash or a timeout gives words.
  if(NOT status MATCHES "^[0-9]+$" OR (status AND NOT ARGN STREQUAL "--list-test-names-only"))
    set(listing "")
  endif()
  set(listing "${listing}\n" PARENT_SCOPE)
  set(errors "${errors}" PARENT_SCOPE)
endfunction()

function(_heapsake_quote text result)
  string(REPLACE "'" "'\\''" text "${text}")
  set(${result} "${${result}} '${text}'" PARENT_SCOPE)
endfunction()

# Sets `name` and `filter` from a line of the listing, if that is a case's. GoogleTest's also needs
# the `suite` of an earlier line.
function(_heapsake_read_line line)
  set(name "")
  if(heapsake_arg_FRAMEWORK STREQUAL "gtest")
    if(line MATCHES "^([^ ]+\\.)( +#.*)?$")
      set(suite "${CMAKE_MATCH_1}" PARENT_SCOPE)
    elseif(suite AND line MATCHES "^  ([^ ]+)")
      set(name "${suite}${CMAKE_MATCH_1}")
      set(filter "--gtest_filter=${name}")
    endif()
    if(name MATCHES "(^|[./])DISABLED_")
      set(name "")
    endif()
  elseif(heapsake_arg_FRAMEWORK STREQUAL "catch2")
    string(REGEX REPLACE "^\"(#.*)\"$" "\\1" name "${line}")
    string(REGEX REPLACE "([][\\,*~\"]|^-)" "\\\\\\1" filter "${name}")
  else()
    set(name "${line}")
    string(REGEX REPLACE "([[\\.*+?(){|^$])" "\\\\\\1" filter "${name}")
    set(filter "--benchmark_filter=^${filter}$")
  endif()
  set(name "${name}" PARENT_SCOPE)
  set(filter "${filter}" PARENT_SCOPE)
endfunction()

function(_heapsake_each_case)
  if(heapsake_arg_FRAMEWORK STREQUAL "gtest")
    _heapsake_ask(--gtest_list_tests)
  elseif(heapsake_arg_FRAMEWORK STREQUAL "benchmark")
    _heapsake_ask(--benchmark_list_tests)
  else()
    _heapsake_ask(--list-test-names-only)
    if(errors MATCHES "list-test-names-only") # It is version 3.
      _heapsake_ask(--list-tests --verbosity quiet)
    endif()
  endif()

  set(shell_command "")
  foreach(word IN LISTS heapsake_program heapsake_arg_ARGS)
    _heapsake_quote("${word}" shell_command)
  endforeach()

  # A name may have semicolons and brackets, so the lines cannot be a list.
  set(shell_script "")
  set(suite "")
  while(NOT listing STREQUAL "")
    string(FIND "${listing}" "\n" end)
    string(SUBSTRING "${listing}" 0 ${end} line)
    math(EXPR end "${end} + 1")
    string(SUBSTRING "${listing}" ${end} -1 listing)
    _heapsake_read_line("${line}")
    if(name STREQUAL "")
      continue()
    endif()
    set(shell_line "${shell_command}")
    _heapsake_quote("${filter}" shell_line)
    string(APPEND shell_script "${shell_line}\n")
    if(NOT heapsake_refresh)
      add_test("${heapsake_arg_NAME}/${name}" "${heapsake_command}" check --single-case
               ${heapsake_rules} -- "${heapsake_program}" ${heapsake_arg_ARGS} "${filter}")
      set_tests_properties("${heapsake_arg_NAME}/${name}" PROPERTIES LABELS memory
                           WORKING_DIRECTORY "${heapsake_arg_WORKING_DIRECTORY}")
    endif()
  endwhile()

  if(heapsake_refresh AND shell_script STREQUAL "")
    message(FATAL_ERROR "${heapsake_program} lists no case\n${errors}")
  elseif(heapsake_refresh)
    file(WRITE "${CMAKE_SCRIPT_MODE_FILE}.sh" "${shell_script}")
    execute_process(COMMAND "${heapsake_command}" policy --update "${heapsake_arg_POLICY}"
                            -- /bin/sh -e "${CMAKE_SCRIPT_MODE_FILE}.sh"
                    RESULT_VARIABLE status)
    if(status)
      message(FATAL_ERROR "${heapsake_arg_POLICY} was not refreshed")
    endif()
  elseif(shell_script STREQUAL "")
    # A program that is not built, or lists nothing, must not pass by having no test.
    add_test("${heapsake_arg_NAME}" /bin/sh -c "echo \"$0 lists no case\" && false" "${heapsake_program}")
    set_tests_properties("${heapsake_arg_NAME}" PROPERTIES LABELS memory)
  endif()
endfunction()

_heapsake_each_case()
cmake_policy(POP)
