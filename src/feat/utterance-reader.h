// The audio or the stored features of a data directory's utterances.
#pragma once

#include <optional>

#include "feat/data-dir.h"
#include "feat/wave.h"

namespace doppio {

// One per thread. A segment of a plain file is read alone. Otherwise its whole recording is decoded, and is kept until
// another is needed. Errors name the line and the file.
class UtteranceReader {
 public:
  Wave ReadAudio(const Utterance& utterance);
  static Matrix ReadFeatures(const Utterance& utterance);

 private:
  std::string kept_file_;
  Wave kept_;
};

}  // namespace doppio
