# The headers that nearly every file includes. Parsing them once takes a quarter off the build.
set(DOPPIO_COMMON_HEADERS <fmt/core.h> <algorithm> <array> <cmath> <functional> <map> <memory> <numeric> <optional> <set>
                          <span> <string> <unordered_map> <variant> <vector>)

# Compiles the .cc files below the calling folder into the shared library, as the object library doppio_<name>.
#
#   doppio_folder(<name> [LIBRARIES <third-party target>...])
#
# Third-party libraries stay private, so their headers cannot leak into other folders' builds.
function(doppio_folder name)
  cmake_parse_arguments(ARG "" "" "LIBRARIES" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
  add_library(doppio_${name} OBJECT ${sources})
  target_include_directories(doppio_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(doppio_${name} PUBLIC fmt::fmt PRIVATE ${ARG_LIBRARIES})
  target_link_libraries(doppio PRIVATE doppio_${name} ${ARG_LIBRARIES})
  if(name STREQUAL io)
    target_precompile_headers(doppio_io PRIVATE ${DOPPIO_COMMON_HEADERS})
  elseif(NOT OpenMP::OpenMP_CXX IN_LIST ARG_LIBRARIES)  # It changes the compiler's flags.
    target_precompile_headers(doppio_${name} REUSE_FROM doppio_io)
  endif()
endfunction()
