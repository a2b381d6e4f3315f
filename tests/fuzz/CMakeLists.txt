# The targets serve both fuzz-test and the fuzzer. Without libFuzzer, its main file is only there for the linter.
file(GLOB sources CONFIGURE_DEPENDS targets/*.cc)
add_library(fuzz-targets OBJECT ${sources})
target_link_libraries(fuzz-targets PUBLIC test-support)
target_precompile_headers(fuzz-targets REUSE_FROM test-support)
target_link_libraries(fuzz-test PRIVATE fuzz-targets)

add_executable(fuzzer EXCLUDE_FROM_ALL libfuzzer/main.cc)
target_link_libraries(fuzzer PRIVATE fuzz-targets)
add_dependencies(fuzzer doppio-ffmpeg)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
