doppio_folder(nnet3)
target_compile_options(doppio_nnet3 PRIVATE -fopenmp-simd)
