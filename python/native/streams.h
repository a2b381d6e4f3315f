#pragma once

#include <mutex>
#include <optional>

#include "audio/downmix.h"
#include "base/pinned.h"
#include "recognizer/stream.h"

namespace doppio::python {

// Python's threads may share any object, so they take turns on a stream.
struct SharedStream : Pinned {
  SharedStream(const recognizer::Model& model, recognizer::StreamOptions options);

  // It is an Error once the stream is closed. The mutex must be held.
  recognizer::Stream& Open();

  Context context;
  std::mutex mutex;
  std::optional<recognizer::Stream> stream;
  audio::Downmixer mixer;
  int32_t channels = 0;  // Of its first samples.
};

}  // namespace doppio::python
