pkg_check_modules(UTF8PROC REQUIRED IMPORTED_TARGET GLOBAL libutf8proc)
doppio_folder(base LIBRARIES OpenMP::OpenMP_CXX PkgConfig::UTF8PROC ${CMAKE_DL_LIBS})
set_source_files_properties(version.cc PROPERTIES COMPILE_DEFINITIONS DOPPIO_VERSION="${PROJECT_VERSION}")
