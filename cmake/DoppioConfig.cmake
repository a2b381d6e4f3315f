# find_package(Doppio) defines the target Doppio::doppio.
include(CMakeFindDependencyMacro)
find_dependency(fmt)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/DoppioTargets.cmake)
