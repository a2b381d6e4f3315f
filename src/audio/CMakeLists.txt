pkg_check_modules(SNDFILE REQUIRED IMPORTED_TARGET GLOBAL sndfile)
pkg_check_modules(SOXR REQUIRED IMPORTED_TARGET GLOBAL soxr)
doppio_folder(audio LIBRARIES PkgConfig::SNDFILE PkgConfig::SOXR PkgConfig::HIGHWAY)
