# A user's project, against an installed SameSum.
cmake_minimum_required(VERSION 3.22)
project(UsesSameSum LANGUAGES CXX)

find_package(SameSum 0.1 REQUIRED)
add_executable(installed ../../examples/minimal.cpp)
target_link_libraries(installed PRIVATE SameSum::SameSum)
