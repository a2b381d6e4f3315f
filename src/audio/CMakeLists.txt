doppio_require_module(SOXR soxr libsoxr-dev)
doppio_folder(audio MODULE ffmpeg LIBRARIES PkgConfig::SOXR PkgConfig::HIGHWAY)

doppio_require_module(FFMPEG "libavformat>=59.27;libavcodec;libavutil;libswresample" libavformat-dev)
add_library(doppio-ffmpeg MODULE ffmpeg/container.cc ffmpeg/coded-audio.cc)
target_link_libraries(doppio-ffmpeg PRIVATE doppio PkgConfig::FFMPEG)
set_target_properties(doppio-ffmpeg PROPERTIES INSTALL_RPATH "$ORIGIN")
install(TARGETS doppio-ffmpeg LIBRARY DESTINATION lib COMPONENT core)
