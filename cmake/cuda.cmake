# The CUDA toolkit, and what the real and the emulated module have in common.
option(DOPPIO_CUDA "Build the CUDA back end if nvcc is found" ON)
set(DOPPIO_CUDA_ARCHITECTURES 80 90 CACHE STRING "Cards to make code for; newer ones compile the PTX of the first")

set(DOPPIO_HAVE_CUDA OFF)
if(DOPPIO_CUDA)
  find_package(CUDAToolkit 12 QUIET)
  if(CUDAToolkit_FOUND AND CUDAToolkit_NVCC_EXECUTABLE AND TARGET CUDA::cublas)
    set(DOPPIO_HAVE_CUDA ON)
    find_path(CUDNN_INCLUDE_DIR cudnn.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
    find_library(CUDNN_LIBRARY cudnn HINTS ${CUDAToolkit_LIBRARY_DIR})
  endif()
endif()
if(NOT DOPPIO_HAVE_CUDA)
  message(STATUS "No CUDA back end: it needs nvcc 12 or later and cuBLAS, and DOPPIO_CUDA=ON")
elseif(NOT CUDNN_INCLUDE_DIR)
  message(STATUS "No cuDNN: TDNN layers will run on cuBLAS alone")
endif()

# Writes the one unit that holds all device code.
function(doppio_device_unit path)
  set(folder ${PROJECT_SOURCE_DIR}/src/cudamatrix)
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${folder} ${folder}/kernels/*.cc ${folder}/cuda/*.cu)
  foreach(source ${sources})
    string(MAKE_C_IDENTIFIER ${source} name)
    string(APPEND INCLUDES
           "#define DOPPIO_BACKEND cuda::${name}\n#include \"cudamatrix/${source}\"\n#undef DOPPIO_BACKEND\n")
    string(APPEND DIRECTIVES "using namespace ${name};\n")
  endforeach()
  configure_file(${folder}/cuda/kernels.cu.in ${path} @ONLY)
endfunction()

# A module made of the back end's host code and these sources.
function(doppio_cuda_module name)
  add_library(${name} MODULE ${ARGN})
  target_link_libraries(${name} PRIVATE doppio-cuda-host doppio)
  target_link_options(${name} PRIVATE LINKER:--no-undefined LINKER:-Bsymbolic)
endfunction()
