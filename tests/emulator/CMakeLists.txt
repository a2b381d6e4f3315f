# The CUDA back end again, with its device code compiled for the host, and stand-ins for the runtime, cuBLAS and the
# compute calls of cuBLASLt and cuDNN.
file(GLOB sources CONFIGURE_DEPENDS *.cc)
if(NOT CUDNN_INCLUDE_DIR OR NOT CUDNN_LIBRARY)
  list(FILTER sources EXCLUDE REGEX "cudnn.cc$")
endif()
doppio_device_unit(kernels.cc)
set(kernels ${CMAKE_CURRENT_BINARY_DIR}/kernels.cc)
doppio_cuda_module(doppio-cuda-emulated ${sources} ${kernels})
target_include_directories(doppio-cuda-emulated PRIVATE ..)
target_link_libraries(doppio-cuda-emulated PRIVATE CUDA::cublasLt)  # For descriptors, as is cuDNN.
if(CUDNN_INCLUDE_DIR AND CUDNN_LIBRARY)
  target_link_libraries(doppio-cuda-emulated PRIVATE ${CUDNN_LIBRARY})
endif()
set_source_files_properties(${kernels} PROPERTIES COMPILE_DEFINITIONS DOPPIO_CUDA COMPILE_OPTIONS
                            "-include;emulator/device-code.h")
set_source_files_properties(blas.cc cudnn.cc threads.cc PROPERTIES COMPILE_OPTIONS "-O2;-U_FORTIFY_SOURCE")
target_compile_options(doppio-cuda-emulated PRIVATE -Og -Wno-unknown-pragmas)

add_library(old-driver SHARED driver/old-driver.cc)
set_target_properties(old-driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/old-driver)
