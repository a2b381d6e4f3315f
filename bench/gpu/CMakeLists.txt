set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
add_executable(time-gpu time-gpu.cc made-up-training.cc)
target_link_libraries(time-gpu PRIVATE doppio-tools)
target_compile_options(time-gpu PRIVATE -Og)
