cmake_minimum_required(VERSION 3.22)
project(Doppio VERSION 0.2.0 LANGUAGES C CXX)

option(DOPPIO_TESTS "Build the tests" ON)
option(DOPPIO_WERROR "Treat compiler warnings as errors" OFF)
set(DOPPIO_PYTHON "" CACHE FILEPATH "A Python that has nanobind; the target python then makes the package in the build folder")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_LINK_DEPENDS_NO_SHARED ON)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")

add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -fno-semantic-interposition
                    -fvisibility-inlines-hidden -fno-math-errno -fopenmp-simd)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-fno-peephole2)  # With it, GCC 12.2 can give abs(x), and so std::lcm, the wrong sign.
endif()
if(DOPPIO_WERROR)
  add_compile_options(-Werror)
endif()

include(cmake/sanitizers.cmake)
include(cmake/dependencies.cmake)
include(cmake/folders.cmake)
include(cmake/cuda.cmake)

# Every folder below src/ describes itself with doppio_folder(), and all of them join one shared library.
add_library(doppio SHARED)
target_include_directories(doppio PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src> $<INSTALL_INTERFACE:include/doppio>
                           $<INSTALL_INTERFACE:include/doppio/api>)
target_compile_features(doppio INTERFACE cxx_std_20)
target_link_libraries(doppio PUBLIC fmt::fmt Threads::Threads)
target_link_options(doppio PRIVATE ${DOPPIO_NO_UNDEFINED} LINKER:-Bsymbolic-functions)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS src/layers.txt src/public-headers.txt)
file(STRINGS src/layers.txt layers REGEX "^[a-z]")
list(TRANSFORM layers REPLACE " .*" "")
foreach(folder ${layers})
  add_subdirectory(src/${folder})
endforeach()
if(SKBUILD OR EXISTS "${DOPPIO_PYTHON}")
  add_subdirectory(python)
endif()
doppio_stop_if_missing()

include(cmake/install.cmake)

add_subdirectory(bench/components EXCLUDE_FROM_ALL)
add_subdirectory(bench/gpu EXCLUDE_FROM_ALL)
add_subdirectory(bench/peak EXCLUDE_FROM_ALL)
add_subdirectory(bench/streams EXCLUDE_FROM_ALL)

# For the linter; tools/check-install.sh builds it as a user would.
add_executable(train-with-swish EXCLUDE_FROM_ALL examples/own-component/train-with-swish.cc)
target_link_libraries(train-with-swish PRIVATE doppio)

if(DOPPIO_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
