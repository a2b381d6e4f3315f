# One program per folder. "make test" runs those labelled unit, and "make test-oracle" the comparisons with Kaldi.
find_package(GTest REQUIRED)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_compile_options(-O0)  # The code under test is in the library.

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cc)
add_library(test-support STATIC ${support_sources})
target_include_directories(test-support PUBLIC .)
target_link_libraries(test-support PUBLIC doppio GTest::gmock GTest::gtest PkgConfig::HIGHWAY)
target_precompile_headers(test-support PRIVATE <gtest/gtest.h> <gmock/gmock.h> <fmt/core.h> <filesystem> <span> <cmath>)
set_source_files_properties(support/workspace.cc PROPERTIES COMPILE_DEFINITIONS
                            "DOPPIO_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\"")

# These need MPI or CUDA, which a sanitized build lacks, or start the same tools hundreds of times.
set(unsanitized cluster gpu crashes recipes)

file(GLOB folders CONFIGURE_DEPENDS LIST_DIRECTORIES true RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *)
foreach(folder ${folders})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cc)
  list(FILTER sources EXCLUDE REGEX "/tests/fuzz/(targets|libfuzzer)/[^/]*$")
  if(NOT sources OR folder MATCHES "^(support|emulator)$")
    continue()
  endif()
  add_executable(${folder}-test ${sources})
  target_link_libraries(${folder}-test PRIVATE test-support)
  target_precompile_headers(${folder}-test REUSE_FROM test-support)
  set_target_properties(${folder}-test PROPERTIES POSITION_INDEPENDENT_CODE OFF)
  target_compile_options(${folder}-test PRIVATE -fPIC)  # As the precompiled header was.
  add_dependencies(${folder}-test tools)
  add_test(NAME ${folder} COMMAND ${folder}-test --gtest_brief=1)
  if(folder STREQUAL oracle)
    set_target_properties(oracle-test PROPERTIES EXCLUDE_FROM_ALL ON)
    set_tests_properties(oracle PROPERTIES LABELS oracle)
  elseif(NOT DOPPIO_SANITIZE)
    set_tests_properties(${folder} PROPERTIES LABELS unit)
  elseif(folder IN_LIST unsanitized OR (DOPPIO_SANITIZE STREQUAL thread AND NOT folder STREQUAL threads))
    set_target_properties(${folder}-test PROPERTIES EXCLUDE_FROM_ALL ON)
  else()
    set_tests_properties(${folder} PROPERTIES LABELS sanitized)
  endif()
endforeach()
target_link_libraries(api-test PRIVATE vosk)
add_subdirectory(fuzz)

# These suites run once more on the emulated GPU. Without the toolkit, gpu-test says that it skips its tests.
if(DOPPIO_HAVE_CUDA)
  add_subdirectory(emulator)
  set(module ${PROJECT_BINARY_DIR}/lib/libdoppio-cuda-emulated.so)
  set(emulated DOPPIO_CUDA_MODULE=${module} XDG_CACHE_HOME=${CMAKE_CURRENT_BINARY_DIR}/cache)
  set_tests_properties(gpu PROPERTIES ENVIRONMENT "${emulated}")
  add_dependencies(gpu-test doppio-cuda-emulated doppio-cuda old-driver time-gpu)
  set_tests_properties(api PROPERTIES ENVIRONMENT "${emulated}")
  add_dependencies(api-test doppio-cuda-emulated)
  foreach(folder cudamatrix nnet3 chain)
    add_test(NAME ${folder}-emulated COMMAND ${folder}-test --gtest_brief=1 --on-gpu)
    set_tests_properties(${folder}-emulated PROPERTIES LABELS unit ENVIRONMENT "${emulated}")
  endforeach()
endif()
