// Lexicons and language models are published gzipped.
#pragma once

#include <string>

#include "base/byte-reader.h"

namespace doppio::io {

// As OpenInput, and a regular file may be gzipped.
ByteReader OpenPlainOrGzipped(const std::string& rxfilename);

}  // namespace doppio::io
