option(DOPPIO_UNITY "Compile each directory's files as one unit; OFF makes a clean build slower and a small edit faster" ON)

# The headers that nearly every file includes, parsed once.
set(DOPPIO_COMMON_HEADERS <fmt/core.h> <algorithm> <array> <cmath> <functional> <map> <memory> <numeric> <optional> <set>
                          <span> <string> <unordered_map> <variant> <vector>)

# Adds a twin that is never built. It gives each file of a target that is compiled in larger units the entry in
# compile_commands.json that editors and clang-tidy look for.
function(doppio_list_one_by_one target)
  get_target_property(sources ${target} SOURCES)
  get_target_property(libraries ${target} LINK_LIBRARIES)
  add_library(${target}-one-by-one OBJECT EXCLUDE_FROM_ALL ${sources})
  target_include_directories(${target}-one-by-one PRIVATE $<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>)
  target_link_libraries(${target}-one-by-one PRIVATE ${libraries})
endfunction()

# Compiles the target's files of each directory as one unit, since most of a file's time goes on templates that its
# neighbours use too. Vector kernels include themselves once per instruction set, so they stay apart.
function(doppio_unite target)
  if(NOT DOPPIO_UNITY)
    return()
  endif()
  get_target_property(sources ${target} SOURCES)
  foreach(source ${sources})
    file(STRINGS ${source} includes_itself REGEX HWY_TARGET_INCLUDE)
    if(NOT includes_itself)
      cmake_path(ABSOLUTE_PATH source)
      cmake_path(GET source PARENT_PATH directory)
      cmake_path(GET directory FILENAME group)
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endif()
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  doppio_list_one_by_one(${target})
endfunction()

# Compiles the .cc files below the calling folder into the shared library, as the object library doppio_<name>.
#
#   doppio_folder(<name> [MODULE <subfolder>] [LIBRARIES <third-party target>...])
#
# MODULE names a subfolder that is built apart and loaded on demand. Third-party libraries stay private, so their
# headers cannot leak into other folders' builds.
function(doppio_folder name)
  cmake_parse_arguments(ARG "" MODULE LIBRARIES ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
  if(ARG_MODULE)
    list(FILTER sources EXCLUDE REGEX "/${name}/${ARG_MODULE}/[^/]*$")
  endif()
  add_library(doppio_${name} OBJECT ${sources})
  target_include_directories(doppio_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(doppio_${name} PUBLIC fmt::fmt PRIVATE ${ARG_LIBRARIES})
  target_link_libraries(doppio PRIVATE doppio_${name} ${ARG_LIBRARIES})
  if(name STREQUAL io)
    target_precompile_headers(doppio_io PRIVATE ${DOPPIO_COMMON_HEADERS})
  elseif(NOT OpenMP::OpenMP_CXX IN_LIST ARG_LIBRARIES)  # It changes the compiler's flags.
    target_precompile_headers(doppio_${name} REUSE_FROM doppio_io)
  endif()
  doppio_unite(doppio_${name})
endfunction()
