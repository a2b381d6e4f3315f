# Notes a Debian package as missing unless the variable is true, so that one error can name them all.
function(doppio_require found package)
  if(NOT ${found})
    set_property(GLOBAL APPEND PROPERTY DOPPIO_MISSING ${package})
  endif()
endfunction()

# Makes the target PkgConfig::<name>.
macro(doppio_require_module name module package)
  pkg_check_modules(${name} IMPORTED_TARGET GLOBAL ${module})
  doppio_require(${name}_FOUND ${package})
endmacro()

function(doppio_stop_if_missing)
  get_property(missing GLOBAL PROPERTY DOPPIO_MISSING)
  if(missing)
    list(REMOVE_DUPLICATES missing)
    list(JOIN missing " " missing)
    message(FATAL_ERROR "Doppio cannot be built without some libraries. On Debian or Ubuntu, run:\n"
                        "  sudo apt-get install ${missing}\nElsewhere, install their equivalents, or use environment.yml.")
  endif()
endfunction()

# Libraries that several folders use. A folder finds the ones that only it needs in its own CMakeLists.txt.
find_package(Threads REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(PkgConfig)
doppio_require(PKG_CONFIG_FOUND pkg-config)
find_package(fmt QUIET)
doppio_require(fmt_FOUND libfmt-dev)
find_package(nlohmann_json QUIET)
doppio_require(nlohmann_json_FOUND nlohmann-json3-dev)

# We include <fmt/core.h>, which compiles much faster than <fmt/format.h>. New versions declare fmt::format there only on request.
if(fmt_VERSION VERSION_GREATER_EQUAL 11)
  target_compile_definitions(fmt::fmt INTERFACE FMT_DEPRECATED_HEAVY_CORE)
endif()
