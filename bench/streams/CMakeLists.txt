set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
add_executable(time-streams time-streams.cc)
target_link_libraries(time-streams PRIVATE doppio)
