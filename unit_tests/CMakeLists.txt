find_package(nlohmann_json 3 REQUIRED)

file(GLOB case_sources CONFIGURE_DEPENDS cases/*.cpp)
samesum_add_program(samesum-cases ${case_sources})
target_include_directories(samesum-cases PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(samesum-cases PRIVATE nlohmann_json::nlohmann_json)
