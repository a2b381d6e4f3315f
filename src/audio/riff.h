// Finds where a WAV file ends in a stream, which libsndfile cannot do: it needs a whole file with true sizes, whereas
// pipes write placeholders and archives put one file after another.
#pragma once

#include <cstdint>
#include <string>

#include "base/byte-reader.h"

namespace doppio::audio {

struct AudioBytes {
  std::string file;
  int64_t missing_samples = 0;  // How many more the header announced
};

// Consumes one WAV file, and returns its format and data chunks with true sizes. Any other kind of audio is returned as
// it is, up to the end of the input.
AudioBytes ExtractAudio(ByteReader& bytes);

}  // namespace doppio::audio
