pkg_check_modules(OPENBLAS REQUIRED IMPORTED_TARGET GLOBAL openblas)
pkg_check_modules(HIGHWAY REQUIRED IMPORTED_TARGET GLOBAL libhwy)
find_library(DNNL_LIBRARY dnnl REQUIRED)
find_path(DNNL_INCLUDE_DIR dnnl.h REQUIRED)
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
