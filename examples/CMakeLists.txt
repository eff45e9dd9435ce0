# What the examples, the benchmarks and the tests share.
add_library(samesum_common STATIC common/AmrexFiles.cpp common/Runtime.cpp)
target_include_directories(samesum_common PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(samesum_common PUBLIC SameSum::SameSum)
samesum_set_warnings(samesum_common)

function(samesum_add_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE samesum_common)
  samesum_set_warnings(${name})
endfunction()

if(NOT SAMESUM_BUILD_EXAMPLES)
  return()
endif()
find_package(CLI11 2 REQUIRED)
find_package(PNG REQUIRED)

add_executable(samesum-minimal minimal.cpp)
target_link_libraries(samesum-minimal PRIVATE SameSum::SameSum)
samesum_set_warnings(samesum-minimal)

samesum_add_program(samesum-density common/Picture.cpp density/Input.cpp density/Main.cpp density/Options.cpp
                    density/Report.cpp)
target_link_libraries(samesum-density PRIVATE CLI11::CLI11 PNG::PNG)
