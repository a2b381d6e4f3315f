# find_package(Doppio) defines the target Doppio::doppio.
include(CMakeFindDependencyMacro)
find_dependency(fmt)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/DoppioTargets.cmake)
if(fmt_VERSION VERSION_GREATER_EQUAL 11)  # So that <fmt/core.h> declares fmt::format.
  target_compile_definitions(Doppio::doppio INTERFACE FMT_DEPRECATED_HEAVY_CORE)
endif()
