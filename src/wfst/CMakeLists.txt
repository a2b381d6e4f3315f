doppio_folder(wfst MODULE openfst)

# openfst/ is a module of its own, loaded on first use: OpenFst's libraries take 11 ms to load, and 1.7.9 needs C++17.

find_path(OPENFST_INCLUDE_DIR fst/vector-fst.h REQUIRED)
find_library(OPENFST_LIBRARY fst REQUIRED)
find_library(OPENFST_SCRIPT_LIBRARY fstscript REQUIRED)
add_library(doppio-openfst MODULE openfst/backend.cc)
set_target_properties(doppio-openfst PROPERTIES CXX_STANDARD 17)
target_compile_options(doppio-openfst PRIVATE -O1)  # It only copies graphs; the algorithms are in libfstscript.
target_include_directories(doppio-openfst PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_include_directories(doppio-openfst SYSTEM PRIVATE ${OPENFST_INCLUDE_DIR})
target_link_libraries(doppio-openfst PRIVATE ${OPENFST_SCRIPT_LIBRARY} ${OPENFST_LIBRARY} ${CMAKE_DL_LIBS})
add_dependencies(doppio doppio-openfst)
