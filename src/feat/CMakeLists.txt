pkg_check_modules(SNDFILE REQUIRED IMPORTED_TARGET GLOBAL sndfile)
pkg_check_modules(SOXR REQUIRED IMPORTED_TARGET GLOBAL soxr)
pkg_check_modules(HIGHWAY REQUIRED IMPORTED_TARGET GLOBAL libhwy)
doppio_folder(feat LIBRARIES PkgConfig::SNDFILE PkgConfig::SOXR PkgConfig::HIGHWAY)
