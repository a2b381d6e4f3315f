# The builds of "make test-sanitize" and "make fuzz" (address) and of "make test-threads" (thread). They need clang.
set(DOPPIO_SANITIZE "" CACHE STRING "Sanitizers: address (with undefined behaviour and fuzzing hooks), or thread")

if(NOT DOPPIO_SANITIZE)
  set(DOPPIO_NO_UNDEFINED LINKER:--no-undefined)  # A sanitizer's functions are in the program, not in its libraries.
  return()
endif()
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  message(FATAL_ERROR "DOPPIO_SANITIZE needs clang; set CMAKE_CXX_COMPILER")
endif()

set(CMAKE_CXX_FLAGS_RELEASE "-O1 -gline-tables-only -fno-omit-frame-pointer")
if(DOPPIO_SANITIZE STREQUAL address)
  # The checks left out would make the build half as long again, and AddressSanitizer finds most of the same faults.
  set(flags -fsanitize=address,undefined -fno-sanitize=vptr,function,null,alignment,object-size,pointer-overflow
            -fno-sanitize-recover=all)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)  # Checks each index of a vector or span, and each optional.
  # Hooks in the numeric kernels would only slow the fuzzers, and no fuzzer reaches the others.
  file(CONFIGURE OUTPUT unhooked.txt CONTENT "src:*/src/cudamatrix/*\nsrc:*/src/fit/*\nsrc:*/src/nnet3bin/*\nsrc:*/tests/*\n")
  add_compile_options(-fsanitize=fuzzer-no-link -fsanitize-coverage-ignorelist=${PROJECT_BINARY_DIR}/unhooked.txt)
elseif(DOPPIO_SANITIZE STREQUAL thread)
  set(flags -fsanitize=thread)
else()
  message(FATAL_ERROR "DOPPIO_SANITIZE is '${DOPPIO_SANITIZE}'; expected address or thread")
endif()
add_compile_options(${flags} -Wno-pass-failed)  # An instrumented loop cannot be vectorized.
add_link_options(${flags})
