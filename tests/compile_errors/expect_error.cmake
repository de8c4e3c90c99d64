# "// expect:" gives text of the first error. Each "// shows:" gives text anywhere in the output.
file(STRINGS ${SOURCE} expected REGEX "^// expect: " LIMIT_COUNT 1)
string(REPLACE "// expect: " "" expected "${expected}")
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

string(REGEX MATCH " error: [^\n]*" first_error "${output}")
string(FIND "${first_error}" "${expected}" position)
if(position EQUAL -1)
  message(FATAL_ERROR "The first error lacks '${expected}':\n${output}")
endif()

string(REGEX MATCHALL " error: " errors "${output}")
list(LENGTH errors error_count)
if(NOT error_count EQUAL 1)
  message(FATAL_ERROR "There are ${error_count} errors, where one would do:\n${output}")
endif()

file(STRINGS ${SOURCE} lines REGEX "^// shows: ")
foreach(line IN LISTS lines)
  string(REPLACE "// shows: " "" text "${line}")
  string(FIND "${output}" "${text}" position)
  if(position EQUAL -1)
    message(FATAL_ERROR "The output lacks '${text}':\n${output}")
  endif()
endforeach()
