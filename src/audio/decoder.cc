#include "audio/decoder.h"

#include "base/error.h"
#include "base/module.h"

namespace doppio::audio {

std::unique_ptr<Decoder> OpenCoded(ByteReader& bytes) {
  static const Module kModule("libdoppio-ffmpeg.so", "DoppioOpenWithFfmpeg");
  if (!kModule) Fail(ErrorKind::kSystem, "audio other than plain WAV needs FFmpeg's libraries: {}", kModule.failure());
  return std::unique_ptr<Decoder>(kModule.Entry<Decoder*(ByteReader&)>()(bytes));
}

}  // namespace doppio::audio
