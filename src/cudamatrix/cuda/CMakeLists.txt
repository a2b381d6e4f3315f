file(GLOB sources CONFIGURE_DEPENDS *.cc)
list(FILTER sources EXCLUDE REGEX "libraries.cc$")  # The emulated module has its own.
if(CUDNN_INCLUDE_DIR)
  list(FILTER sources EXCLUDE REGEX "cudnn-absent.cc$")
else()
  list(FILTER sources EXCLUDE REGEX "cudnn-calls.cc$")
endif()
add_library(doppio-cuda-host OBJECT ${sources})
target_include_directories(doppio-cuda-host PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_include_directories(doppio-cuda-host SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(doppio-cuda-host PUBLIC fmt::fmt ${CMAKE_DL_LIBS})
target_precompile_headers(doppio-cuda-host REUSE_FROM doppio_io)
if(CUDNN_INCLUDE_DIR)
  target_include_directories(doppio-cuda-host SYSTEM PUBLIC ${CUDNN_INCLUDE_DIR})
endif()

# nvcc compiles one file, which is not worth enabling CUDA as a language of the project.
list(GET DOPPIO_CUDA_ARCHITECTURES 0 oldest)
list(TRANSFORM DOPPIO_CUDA_ARCHITECTURES PREPEND sm_ OUTPUT_VARIABLE codes)
list(JOIN codes "," codes)
set(flags -std=c++20 -O2 --extended-lambda --expt-relaxed-constexpr -ccbin ${CMAKE_CXX_COMPILER} -Xcompiler=-fPIC
          -DDOPPIO_CUDA -I${PROJECT_SOURCE_DIR}/src -arch=compute_${oldest} -code=${codes},compute_${oldest}
          -Xptxas=--warn-on-spills)
if(DOPPIO_WERROR)
  list(APPEND flags --Werror=all-warnings -Xptxas=--warning-as-error)
endif()
doppio_device_unit(kernels.cu)
add_custom_command(OUTPUT kernels.o
                   COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} ${flags} -MD -MF kernels.d -MT ${CMAKE_CURRENT_BINARY_DIR}/kernels.o
                           -c ${CMAKE_CURRENT_BINARY_DIR}/kernels.cu -o kernels.o
                   DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/kernels.cu DEPFILE ${CMAKE_CURRENT_BINARY_DIR}/kernels.d
                   COMMENT "Building the GPU's kernels" VERBATIM)

doppio_cuda_module(doppio-cuda libraries.cc ${CMAKE_CURRENT_BINARY_DIR}/kernels.o)
target_compile_definitions(doppio-cuda PRIVATE DOPPIO_TOOLKIT_LIBRARIES="${CUDAToolkit_LIBRARY_DIR}")
target_link_libraries(doppio-cuda PRIVATE CUDA::cudart_static)
add_dependencies(gpu doppio-cuda)
