# Libraries that every folder uses. A folder finds the ones that only it needs in its own CMakeLists.txt.
find_package(fmt REQUIRED)
find_package(Threads REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(PkgConfig REQUIRED)

# We include <fmt/core.h>, which compiles much faster than <fmt/format.h>. New versions declare fmt::format there only on request.
if(fmt_VERSION VERSION_GREATER_EQUAL 11)
  target_compile_definitions(fmt::fmt INTERFACE FMT_DEPRECATED_HEAVY_CORE)
endif()
