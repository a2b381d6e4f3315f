doppio_folder(base LIBRARIES OpenMP::OpenMP_CXX)
set_source_files_properties(version.cc PROPERTIES COMPILE_DEFINITIONS DOPPIO_VERSION="${PROJECT_VERSION}")
