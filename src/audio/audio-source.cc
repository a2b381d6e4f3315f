#include "audio/audio-source.h"

#include <algorithm>

#include "audio/samples.h"
#include "audio/sound-file.h"
#include "base/error.h"

namespace doppio::audio {
namespace {

constexpr int32_t kBlock = 1 << 14;

// A pipe may be live, and a read waits until it has all that it asked for.
constexpr int32_t kBlockOfPipe = 1 << 10;

class FileSource final : public AudioSource {
 public:
  FileSource(ByteReader& bytes, bool live) : file_(bytes, live), block_(bytes.CanSeek() ? kBlock : kBlockOfPipe) {}

  Wave Next() override {
    Vector samples(static_cast<size_t>(file_.channels()) * std::min(block_, std::max(1, (1 << 20) / file_.channels())));
    samples.resize(file_.Read(samples) * file_.channels());
    Wave wave = Deinterleave(std::move(samples), file_.sample_rate(), file_.channels());
    if (wave.length() == 0) wave.missing_samples = file_.Finish();
    return wave;
  }

  int64_t length() const override { return file_.length(); }

 private:
  SoundFile file_;
  int32_t block_;
};

class RawSource final : public AudioSource {
 public:
  RawSource(ByteReader& bytes, int32_t sample_rate, int32_t channels)
      : bytes_(bytes), sample_rate_(sample_rate), channels_(channels), size_(bytes.BytesLeft().value_or(0)) {
    const std::string_view start = bytes.Peek(4);
    if (start == "RIFF" || start == "fLaC" || start == "OggS")
      Fail(ErrorKind::kBadSetting, "the audio has a header, so it needs no `raw_rate`");
  }

  Wave Next() override {
    constexpr int32_t kBlocksPerSecond = 50;
    std::vector<int16_t> narrow(static_cast<size_t>(size_ > 0 ? kBlock : sample_rate_ / kBlocksPerSecond + 1) *
                                channels_);
    Vector samples(bytes_.Read(narrow.data(), narrow.size() * sizeof(int16_t)) / sizeof(int16_t));
    Widen(narrow.data(), samples);
    return Deinterleave(std::move(samples), sample_rate_, channels_);
  }

  int64_t length() const override { return static_cast<int64_t>(size_ / sizeof(int16_t) / channels_); }

 private:
  ByteReader& bytes_;
  int32_t sample_rate_;
  int32_t channels_;
  uint64_t size_;
};

class WaveSource final : public AudioSource {
 public:
  explicit WaveSource(Wave wave) : wave_(std::move(wave)) {}

  Wave Next() override {
    Wave block{wave_.sample_rate, Matrix(wave_.channels(), std::min(kBlock, wave_.length() - done_)),
               wave_.missing_samples};
    for (int32_t c = 0; c < block.channels(); ++c)
      std::copy_n(wave_.samples.Row(c).begin() + done_, block.length(), block.samples.Row(c).begin());
    done_ += block.length();
    return block;
  }

  int64_t length() const override { return wave_.length(); }

 private:
  Wave wave_;
  int32_t done_ = 0;
};

}  // namespace

std::unique_ptr<AudioSource> OpenAudio(ByteReader& bytes, bool live) {
  return std::make_unique<FileSource>(bytes, live);
}

std::unique_ptr<AudioSource> OpenRawAudio(ByteReader& bytes, int32_t sample_rate, int32_t channels) {
  return std::make_unique<RawSource>(bytes, sample_rate, channels);
}

std::unique_ptr<AudioSource> OpenWave(Wave wave) { return std::make_unique<WaveSource>(std::move(wave)); }

}  // namespace doppio::audio
