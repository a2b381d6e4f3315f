doppio_require_module(OPENBLAS openblas libopenblas-dev)
doppio_require_module(HIGHWAY libhwy libhwy-dev)
if(HIGHWAY_FOUND AND CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  # Every such processor has NEON. Highway's choice at run time would also ask for AES, which a Raspberry Pi 4 lacks.
  target_compile_definitions(PkgConfig::HIGHWAY INTERFACE HWY_COMPILE_ONLY_STATIC TOOLCHAIN_MISS_SYS_AUXV_H)
endif()
find_library(DNNL_LIBRARY dnnl)
find_path(DNNL_INCLUDE_DIR dnnl.h)
doppio_require(DNNL_INCLUDE_DIR libdnnl-dev)
find_path(LAPACK_INCLUDE_DIR lapack.h HINTS ${OPENBLAS_INCLUDE_DIRS})
doppio_require(LAPACK_INCLUDE_DIR liblapacke-dev)
doppio_folder(cudamatrix MODULE cuda LIBRARIES PkgConfig::OPENBLAS PkgConfig::HIGHWAY ${DNNL_LIBRARY})
target_include_directories(doppio_cudamatrix SYSTEM PRIVATE ${DNNL_INCLUDE_DIR})

# Left to itself, GCC reorders a tile's multiplications until they no longer fit the registers.
set_source_files_properties(cpu/tiled-product.cc cpu/tiled-convolution.cc cpu/tiled-gradient.cc
                            PROPERTIES SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-fno-tree-ter>)

# cuda/ is a module of its own. The target "gpu" builds it, or nothing if there is no toolkit.
add_custom_target(gpu)
if(DOPPIO_HAVE_CUDA)
  add_subdirectory(cuda)
endif()
