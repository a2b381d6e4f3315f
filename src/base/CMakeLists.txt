doppio_folder(base LIBRARIES OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
set_source_files_properties(version.cc PROPERTIES COMPILE_DEFINITIONS DOPPIO_VERSION="${PROJECT_VERSION}")
