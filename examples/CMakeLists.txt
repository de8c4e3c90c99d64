# Each file is one program.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE kinglet::kinglet)
  kinglet_default_optimization(${name} -O1)
endforeach()
