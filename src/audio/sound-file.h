// An audio file of any kind, as interleaved samples on the 16-bit scale.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "audio/decoder.h"
#include "base/error.h"
#include "io/matrix.h"

namespace doppio::audio {

// Its advice is for a table. A caller that takes files by name has other advice.
struct NotAudioError : Error {
  NotAudioError(std::string message, bool text) : Error(std::move(message)), is_text(text) {}

  bool is_text;
};

class SoundFile {
 public:
  // Takes one WAV file, or all the rest of the input as another kind. The bytes must outlive this. `live` keeps it from
  // reading far ahead.
  explicit SoundFile(ByteReader& bytes, bool live = false);

  // As in Decoder.
  int32_t sample_rate() const { return decoder_->format().sample_rate; }
  int32_t channels() const { return decoder_->format().channels; }
  int64_t length() const { return decoder_->format().length; }
  bool seeks_exactly() const { return decoder_->format().seeks_exactly && length() > 0; }
  bool holds_length() const { return decoder_->format().holds_length; }
  void Seek(int64_t position);
  int64_t Read(std::span<float> out);  // NaN or infinity is an Error.

  // After the end: how many samples the file lacks. Having none at all is an Error.
  int64_t Finish() const;

 private:
  int64_t ReadFloats(std::span<float> out);
  void LookAhead();

  std::unique_ptr<Decoder> decoder_;
  bool live_;
  bool has_samples_ = false;

  // Floats should have 1 for full scale, but programs that convert from integers often leave 32768.
  bool overscaled_ = false;
  bool looked_ahead_ = false;
  Vector ahead_;
  size_t taken_ = 0;  // Of those.
};

}  // namespace doppio::audio
