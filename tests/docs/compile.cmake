file(GLOB pages ${ROOT}/README.md ${ROOT}/docs/*.md)
execute_process(COMMAND awk -v with_mpi=${WITH_MPI} -f ${CMAKE_CURRENT_LIST_DIR}/extract.awk ${pages}
                OUTPUT_FILE blocks.cpp COMMAND_ERROR_IS_FATAL ANY)

separate_arguments(flags UNIX_COMMAND "${FLAGS}")
execute_process(
  COMMAND ${COMPILER} ${flags} -std=c++20 -fsyntax-only -Wall -Wextra -Wconversion -Wno-unused
          -Wno-return-type -Werror
          -I${ROOT}/include -I${CMAKE_CURRENT_LIST_DIR} blocks.cpp COMMAND_ERROR_IS_FATAL ANY)
