doppio_require_module(UTF8PROC libutf8proc libutf8proc-dev)
doppio_folder(base LIBRARIES OpenMP::OpenMP_CXX PkgConfig::UTF8PROC ${CMAKE_DL_LIBS})
set_source_files_properties(version.cc PROPERTIES COMPILE_DEFINITIONS DOPPIO_VERSION="${PROJECT_VERSION}")
