set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
add_executable(run-component run-component.cc)
target_link_libraries(run-component PRIVATE doppio)
