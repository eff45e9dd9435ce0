# What the examples, the benchmarks and the tests share.
add_library(samesum_common STATIC common/AmrexFiles.cpp common/Session.cpp)
target_include_directories(samesum_common PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(samesum_common PUBLIC SameSum::SameSum)
samesum_set_warnings(samesum_common)

function(samesum_add_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE samesum_common)
  samesum_set_warnings(${name})
endfunction()
