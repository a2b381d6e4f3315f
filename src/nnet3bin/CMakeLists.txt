# some-tool.cc defines SomeTool(CommandLine&), and becomes the link bin/some-tool to the launcher.
file(GLOB sources CONFIGURE_DEPENDS *.cc)
set(DECLARATIONS "")
set(ENTRIES "")
set(links "")
foreach(source ${sources})
  get_filename_component(tool ${source} NAME_WE)
  string(REPLACE "-" ";" words ${tool})
  set(function "")
  foreach(word ${words})
    string(SUBSTRING ${word} 0 1 initial)
    string(SUBSTRING ${word} 1 -1 rest)
    string(TOUPPER ${initial} initial)
    string(APPEND function ${initial}${rest})
  endforeach()
  string(APPEND DECLARATIONS "void ${function}(CommandLine& cli);\n")
  string(APPEND ENTRIES "      {\"${tool}\", ${function}},\n")
  set(link ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${tool})
  list(APPEND links COMMAND ${CMAKE_COMMAND} -E create_symlink doppio ${link})
endforeach()
configure_file(launcher/tool-table.cc.in tool-table.cc @ONLY)

add_library(doppio-tools MODULE ${sources} launcher/run-tool.cc ${CMAKE_CURRENT_BINARY_DIR}/tool-table.cc)
target_link_libraries(doppio-tools PRIVATE doppio)
target_link_options(doppio-tools PRIVATE ${DOPPIO_NO_UNDEFINED})
target_compile_options(doppio-tools PRIVATE -Og)  # Tools only parse options; the work is in the library.

# A tool is far shorter than the headers it includes, so many are compiled as one unit.
set_target_properties(doppio-tools PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 24)
set_source_files_properties(launcher/run-tool.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
doppio_list_one_by_one(doppio-tools)

add_executable(launcher launcher/main.cc)
set_target_properties(launcher PROPERTIES OUTPUT_NAME doppio BUILD_RPATH "$ORIGIN/../lib")
target_link_libraries(launcher PRIVATE ${CMAKE_DL_LIBS})

add_custom_command(OUTPUT links.stamp ${links} COMMAND ${CMAKE_COMMAND} -E touch links.stamp
                   DEPENDS launcher ${CMAKE_CURRENT_BINARY_DIR}/tool-table.cc COMMENT "Linking the tools' names")
add_custom_target(tools ALL DEPENDS links.stamp)
add_dependencies(tools doppio-tools)
if(TARGET doppio-mpi)
  add_dependencies(tools doppio-mpi)
endif()
