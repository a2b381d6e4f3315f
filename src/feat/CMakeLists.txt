doppio_folder(feat LIBRARIES PkgConfig::HIGHWAY)
