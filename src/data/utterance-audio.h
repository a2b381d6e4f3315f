#pragma once

#include <memory>
#include <optional>

#include "audio/audio-source.h"
#include "audio/band-meter.h"
#include "audio/downmix.h"
#include "base/pinned.h"
#include "data/utterance-reader.h"

namespace doppio::data {

// For audio without a header.
struct RawFormat {
  int32_t sample_rate = 0;  // 0 if the audio has a header.
  int32_t channels = 1;
};

// How high the sound of a recording reaches, in Hz. Both are 0 without audio.
struct Band {
  int32_t sample_rate = 0;
  float top = 0;
};

// An utterance's audio, a block at a time. Only a segment is read whole, and at once. Errors name the line and the
// file.
class UtteranceAudio : Pinned {
 public:
  // The utterance must outlive this. The format is for files that are named directly, and not by a wav.scp.
  UtteranceAudio(const Utterance& utterance, UtteranceReader& reader, RawFormat raw = {});

  // It has no samples at the end. A file that is cut short is an Error there.
  audio::Wave Next();
  audio::Wave NextMixed();  // Of one channel.

  // So far.
  Band band() const { return {sample_rate_, band_.Top()}; }
  double seconds() const { return sample_rate_ > 0 ? static_cast<double>(done_) / sample_rate_ : 0; }

  // Of the whole, from 0 to 1; 0 if the length is not known.
  double ShareDone() const;

 private:
  std::unique_ptr<audio::AudioSource> Open(bool direct);
  audio::Wave ReadBlock();

  const Utterance& utterance_;
  RawFormat raw_;
  std::optional<ByteReader> bytes_;
  std::shared_ptr<audio::AudioSource> source_;
  audio::Downmixer mixer_;
  audio::BandMeter band_;
  int32_t sample_rate_ = 0;
  int64_t done_ = 0;
};

}  // namespace doppio::data
