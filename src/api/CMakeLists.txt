doppio_folder(api MODULE vosk)
configure_file(doppio.pc.in doppio.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/doppio.pc DESTINATION lib/pkgconfig COMPONENT core)

file(GLOB sources CONFIGURE_DEPENDS vosk/*.cc)
add_library(vosk SHARED ${sources})
target_link_libraries(vosk PRIVATE doppio nlohmann_json::nlohmann_json)
target_include_directories(vosk INTERFACE ${PROJECT_SOURCE_DIR}/src)
target_link_options(vosk PRIVATE ${DOPPIO_NO_UNDEFINED} LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/vosk/exports.map)
doppio_unite(vosk)

# Users copy this file elsewhere, so it finds libdoppio.so by an absolute path. The prefix is known only when it is
# installed, so a long dummy keeps room for that. A package is installed in a staging folder, and goes to /usr.
string(REPEAT /_ 512 room)
set_target_properties(vosk PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/vosk
                      BUILD_RPATH_USE_ORIGIN OFF INSTALL_RPATH ${room})
install(TARGETS vosk LIBRARY DESTINATION lib/vosk COMPONENT core)
install(CODE "set(room ${room})" CODE [[
  get_filename_component(lib "${CMAKE_INSTALL_PREFIX}/lib" ABSOLUTE)
  string(REGEX REPLACE "^.*/_CPack_Packages/.*$" /usr/lib final "${lib}")
  file(RPATH_CHANGE FILE "$ENV{DESTDIR}${lib}/vosk/libvosk.so" OLD_RPATH ${room} NEW_RPATH "\$ORIGIN/..:${final}")
]] COMPONENT core)
