// WAV. Samples of a fixed size are converted here, so that the usual recipes never wait for FFmpeg to load.
#pragma once

#include "audio/decoder.h"

namespace doppio::audio {

// The bytes must begin with a WAV header, and outlive the result.
std::unique_ptr<Decoder> OpenWav(ByteReader& bytes);

}  // namespace doppio::audio
