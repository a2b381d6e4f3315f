set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
add_executable(peak-flops peak-flops.cc)
target_include_directories(peak-flops PRIVATE . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(peak-flops PRIVATE PkgConfig::HIGHWAY)
