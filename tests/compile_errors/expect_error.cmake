# Each "// expect:" gives text of one error, and there must be no others. Each "// shows:" gives text
# anywhere in the output.
file(STRINGS ${SOURCE} expected REGEX "^// expect: ")
list(TRANSFORM expected REPLACE "^// expect: " "")
if(NOT expected)
  message(FATAL_ERROR "${SOURCE} has no '// expect:' line")
endif()

separate_arguments(flags UNIX_COMMAND "${FLAGS}")
set(ENV{LC_ALL} C)
execute_process(
  COMMAND ${COMPILER} ${flags} -std=c++20 -fsyntax-only -fdiagnostics-color=never -I${INCLUDE}
          ${SOURCE}
  RESULT_VARIABLE status
  ERROR_VARIABLE output)
if(status EQUAL 0)
  message(FATAL_ERROR "${SOURCE} compiled")
endif()

# With the colon of a location, since GCC 16 also writes "error:" among the reasons for one.
string(REGEX MATCHALL ": error: " errors "${output}")
list(LENGTH errors error_count)
list(LENGTH expected fault_count)
if(NOT error_count EQUAL fault_count)
  message(FATAL_ERROR "There are ${error_count} errors for ${fault_count} faults:\n${output}")
endif()

string(REGEX MATCHALL ": error: [^\n]*" errors "${output}")
foreach(text IN LISTS expected)
  string(FIND "${errors}" "${text}" position)
  if(position EQUAL -1)
    message(FATAL_ERROR "No error has '${text}':\n${output}")
  endif()
endforeach()

file(STRINGS ${SOURCE} lines REGEX "^// shows: ")
foreach(line IN LISTS lines)
  string(REPLACE "// shows: " "" text "${line}")
  string(FIND "${output}" "${text}" position)
  if(position EQUAL -1)
    message(FATAL_ERROR "The output lacks '${text}':\n${output}")
  endif()
endforeach()
