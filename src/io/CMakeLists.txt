doppio_require_module(ZLIB zlib zlib1g-dev)
doppio_folder(io LIBRARIES PkgConfig::ZLIB)
# A fused multiply-add rounds once where the compressed formats are defined to round twice.
set_source_files_properties(compressed-matrix.cc PROPERTIES COMPILE_OPTIONS "-ffp-contract=off;-O3"
                                                            SKIP_PRECOMPILE_HEADERS ON)
