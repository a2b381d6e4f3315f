// The audio or the stored features of a data directory's utterances.
#pragma once

#include "audio/wave.h"
#include "data/data-dir.h"
#include "feat/front-end.h"

namespace doppio::data {

inline bool UsesAudio(const Utterance& utterance, const feat::FrontEnd& front_end) {
  return front_end.takes_audio() && !utterance.audio.file.empty();
}

// One per thread. A segment of a plain file is read alone. Otherwise its whole recording is decoded, and is kept until
// another is needed, and in the utterance's spool. Errors name the line and the file.
class UtteranceReader {
 public:
  // It is an Error if the file is cut short within the utterance.
  audio::Wave ReadAudio(const Utterance& utterance);

  // From feats.scp. NaN or infinity is an Error.
  static Matrix ReadStored(const Utterance& utterance);

  // Before normalization: from the audio if UsesAudio, and else the stored ones.
  Matrix ReadFeatures(const Utterance& utterance, const feat::FrontEnd& front_end);

 private:
  audio::Wave ReadWhatIsThere(const Utterance& utterance);

  std::string kept_file_;
  audio::Wave kept_;
};

}  // namespace doppio::data
