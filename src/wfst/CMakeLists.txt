doppio_folder(wfst MODULE openfst)

# Each file of openfst/ is a module, loaded on first use: OpenFst's libraries take 11 ms to load, and 1.7.9 needs C++17.
find_path(OPENFST_INCLUDE_DIR fst/vector-fst.h)
find_library(OPENFST_LIBRARY fst)
find_library(OPENFST_SCRIPT_LIBRARY fstscript)
find_library(OPENFST_NGRAM_LIBRARY fstngram)
doppio_require(OPENFST_INCLUDE_DIR libfst-dev)

function(doppio_openfst_module name source library level)
  add_library(${name} MODULE openfst/${source})
  set_target_properties(${name} PROPERTIES CXX_STANDARD 17)
  target_compile_options(${name} PRIVATE ${level})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_include_directories(${name} SYSTEM PRIVATE ${OPENFST_INCLUDE_DIR})
  target_link_libraries(${name} PRIVATE ${library} ${OPENFST_LIBRARY} ${CMAKE_DL_LIBS})
  add_dependencies(doppio ${name})
  install(TARGETS ${name} LIBRARY DESTINATION lib COMPONENT core)
endfunction()
doppio_openfst_module(doppio-openfst backend.cc ${OPENFST_SCRIPT_LIBRARY} -O1)  # It only copies arcs; the algorithms are in the library.
doppio_openfst_module(doppio-lookahead lookahead.cc ${OPENFST_NGRAM_LIBRARY} -O2)
