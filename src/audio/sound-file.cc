#include "audio/sound-file.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "audio/riff.h"
#include "audio/wav-decoder.h"
#include "base/error.h"
#include "base/foreign-content.h"
#include "base/text.h"
#include "base/utf8.h"
#include "io/finite.h"

namespace doppio::audio {
namespace {

constexpr float kFullScale = 32768;
constexpr int kHighestRate = 10'000'000;

// The last character may be cut.
bool LooksLikeText(std::string_view line) {
  constexpr size_t kLongestCut = 3;
  while (CharacterLength(line) > 0 && (static_cast<unsigned char>(line[0]) >= ' ' || line[0] == '\t'))
    line.remove_prefix(CharacterLength(line));
  return line.empty() || (line.size() <= kLongestCut && static_cast<unsigned char>(line[0]) >= 0xC2);
}

// Only to explain why FFmpeg has found no audio.
[[noreturn]] void RefuseAsAudio(std::string_view start) {
  if (start.starts_with(std::string_view("\0B", 2))) Fail("expected audio, found a Kaldi object such as features");
  if (!start.starts_with("\xFF\xFE") && !start.starts_with("\xFE\xFF")) RefuseForeignContent(start);  // Samples near 0
  const std::string_view line = start.substr(0, start.find_first_of("\r\n"));
  if (line.size() > 4 && LooksLikeText(line)) {
    throw NotAudioError(
        fmt::format("expected audio, found the text '{}'; a list of audio files is read with 'scp:'", Printable(line)),
        true);
  }
  throw NotAudioError(
      "there is no WAV, FLAC or other known header; in a wav.scp, convert headerless (raw) samples with a pipe such as "
      "'sox -t raw -r 16000 -e signed -b 16 -c 1 FILE -t wav - |'",
      false);
}

// By shares of the samples, so that a click decides nothing.
double ShareFrom(float level, std::span<const float> samples) {
  const auto count =
      std::count_if(samples.begin(), samples.end(), [&](float x) { return std::abs(x) >= level * kFullScale; });
  return static_cast<double>(count) / std::max<double>(256, static_cast<double>(samples.size()));
}

// Loud sound can pass full scale by far, but does not stay there.
bool IsOverscaled(std::span<const float> samples) {
  return ShareFrom(64, samples) > 0.05 || ShareFrom(1.9F, samples) > 0.5;
}

}  // namespace

SoundFile::SoundFile(ByteReader& bytes, bool live) : live_(live) {
  const std::string start(bytes.Peek(40));
  if (start.empty()) Fail("the file is empty");
  decoder_ = BeginsWav(bytes) ? OpenWav(bytes) : OpenCoded(bytes);
  if (!decoder_) RefuseAsAudio(start);
  if (sample_rate() <= 0 || sample_rate() > kHighestRate)
    Fail("the audio is damaged: its sample rate is {} Hz", sample_rate());
}

void SoundFile::Seek(int64_t position) {
  decoder_->Seek(position);
  ahead_.clear();
  taken_ = 0;
}

int64_t SoundFile::ReadFloats(std::span<float> out) {
  const int64_t count = decoder_->Read(out);
  out = out.first(count * channels());
  if (const std::optional<size_t> bad = FindNonFinite(out))
    Fail("the audio has a sample that is {}", std::isnan(out[*bad]) ? "NaN" : "infinite");
  overscaled_ = overscaled_ || IsOverscaled(out);
  return count;
}

// Silence on the one scale is like sound on the other, so the first seconds are held until they tell.
void SoundFile::LookAhead() {
  constexpr size_t kMostValues = 1 << 22;
  const size_t piece = static_cast<size_t>(channels()) * std::max(1, 4096 / channels());
  const size_t wanted = std::min(kMostValues, static_cast<size_t>(live_ ? 1 : 10) * sample_rate() * channels());
  bool doubtful = false;
  for (size_t count = piece; count == piece && !overscaled_ && ahead_.size() < (doubtful ? kMostValues : wanted);) {
    const size_t start = ahead_.size();
    ahead_.resize(start + piece);
    count = ReadFloats(std::span(ahead_).subspan(start)) * channels();
    ahead_.resize(start + count);
    doubtful = ShareFrom(1, std::span(ahead_).subspan(start)) > 0.1;
  }
}

int64_t SoundFile::Read(std::span<float> out) {
  int64_t count = 0;
  if (decoder_->format().stores_floats) {
    if (!std::exchange(looked_ahead_, true)) LookAhead();
    const size_t held = std::min(out.size(), ahead_.size() - taken_);
    std::copy_n(ahead_.data() + taken_, held, out.data());
    taken_ += held;
    count = static_cast<int64_t>(held / channels()) + ReadFloats(out.subspan(held));
    if (overscaled_) {
      for (float& sample : out.first(count * channels())) sample /= kFullScale;
    }
  } else {
    count = decoder_->Read(out);
  }
  has_samples_ |= count > 0;
  return count;
}

int64_t SoundFile::Finish() const {
  const int64_t missing = decoder_->Missing();
  if (!has_samples_) Fail("the audio {}: it has a header but no samples", missing > 0 ? "is truncated" : "is empty");
  return missing;
}

}  // namespace doppio::audio
