pkg_check_modules(SOXR REQUIRED IMPORTED_TARGET GLOBAL soxr)
doppio_folder(audio MODULE ffmpeg LIBRARIES PkgConfig::SOXR PkgConfig::HIGHWAY)

pkg_check_modules(FFMPEG REQUIRED IMPORTED_TARGET libavformat>=59.27 libavcodec libavutil libswresample)
add_library(doppio-ffmpeg MODULE ffmpeg/container.cc ffmpeg/coded-audio.cc)
target_link_libraries(doppio-ffmpeg PRIVATE doppio PkgConfig::FFMPEG)
set_target_properties(doppio-ffmpeg PROPERTIES INSTALL_RPATH "$ORIGIN")
install(TARGETS doppio-ffmpeg LIBRARY DESTINATION lib COMPONENT core)
