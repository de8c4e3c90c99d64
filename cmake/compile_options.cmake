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

  # The error bounds and the checks for NaN need arithmetic exactly as written. At link time,
  # -ffast-math would make a shared library change the floating-point mode of the whole process.
  target_compile_options(${target} PRIVATE -fno-fast-math -ffp-contract=off)
  target_link_options(${target} PRIVATE -fno-fast-math)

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
  set_property(SOURCE ${simd_sources} APPEND PROPERTY COMPILE_OPTIONS ${simd_options})
endfunction()

# Sets a target's optimisation level for builds that name no build type.
function(kinglet_default_optimization target level)
  target_compile_options(${target} PRIVATE $<$<STREQUAL:$<CONFIG>,>:${level}>)
endfunction()
