include(CheckCXXSymbolExists)

# Asks the compiler, since CMAKE_SYSTEM_PROCESSOR ignores CMAKE_OSX_ARCHITECTURES.
check_cxx_symbol_exists(__x86_64__ "" KINGLET_TARGETS_X86_64)
check_cxx_symbol_exists(__aarch64__ "" KINGLET_TARGETS_AARCH64)

# Gives a target that holds kernels the flags they rely on. These come after a parent project's
# flags on the command line, and so override them.
function(kinglet_compile_as_kernels target)
  if(KINGLET_ALWAYS_OPTIMIZE)
    target_compile_options(${target} PRIVATE -O2)
  endif()

  # The error bounds and the checks for NaN need arithmetic exactly as written.
  target_compile_options(${target} PRIVATE -fno-fast-math -ffp-contract=off)

  get_target_property(simd_sources ${target} SOURCES)
  list(FILTER simd_sources INCLUDE REGEX "_simd\\.cpp$")
  set(simd_options ${KINGLET_SIMD_OPTIONS})
  # Highway compiles these files once for each instruction set, and drops those below the
  # compiler's baseline. -mno-sse3 takes back every flag that builds on SSE3, such as -mavx2.
  if(KINGLET_TARGETS_X86_64)
    list(APPEND simd_options -march=x86-64 -mno-sse3)
  endif()
  # Highway 1.0 marks NEON code "+crypto", which GCC cannot inline into an implicit constructor
  # unless the whole file has it. No kernel uses those instructions.
  if(KINGLET_TARGETS_AARCH64 AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    list(APPEND simd_options -march=armv8-a+crypto)
    # Scheduling before registers are allocated hoists a block's loads, and so spills its sums.
    list(APPEND simd_options -fno-schedule-insns)
  endif()
  # GCC's induction variables crowd a register block's addresses out; short layers gain 5% without.
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    list(APPEND simd_options -fno-ivopts)
  endif()
  # On Windows GCC does not align the stack for vectors wider than 16 bytes, yet assumes it.
  if(MINGW AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    list(APPEND simd_options -Wa,-muse-unaligned-vector-move)
  endif()
  set_property(SOURCE ${simd_sources} APPEND PROPERTY COMPILE_OPTIONS ${simd_options})
endfunction()

set(kinglet_include_folders $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                            $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

# For the targets that compile the library's files. Static or shared, they get the same flags.
function(kinglet_compile_as_library target)
  kinglet_compile_as_kernels(${target})
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PUBLIC ${kinglet_include_folders}
                             PRIVATE ${PROJECT_SOURCE_DIR})
  # nlohmann/json is only headers, so the installed library does not need it.
  target_link_libraries(${target} PRIVATE hwy::hwy fmt::fmt
                                          $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
  if(MINGW)
    target_compile_options(${target} PRIVATE -Wa,-mbig-obj -D_FILE_OFFSET_BITS=64)
  endif()
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON DEFINE_SYMBOL ""
                                             CXX_VISIBILITY_PRESET default)
endfunction()

# For those that may be shared libraries.
function(kinglet_link_as_library target)
  # With -ffast-math, loading it would change the floating-point mode of the whole process.
  target_link_options(${target} PRIVATE -fno-fast-math)
  set_target_properties(
    ${target}
    PROPERTIES VERSION ${PROJECT_VERSION}
               SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
               INSTALL_RPATH_USE_LINK_PATH ON)
endfunction()

# Sets a target's optimisation level for builds that name no build type.
function(kinglet_default_optimization target level)
  target_compile_options(${target} PRIVATE $<$<STREQUAL:$<CONFIG>,>:${level}>)
endfunction()
