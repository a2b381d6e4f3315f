doppio_folder(decoder LIBRARIES OpenMP::OpenMP_CXX)
