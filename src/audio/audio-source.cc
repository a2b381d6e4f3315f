#include "audio/audio-source.h"

#include <algorithm>
#include <functional>
#include <optional>

#include "audio/disk-file.h"
#include "audio/riff.h"
#include "audio/samples.h"
#include "audio/sound-file.h"
#include "base/error.h"

namespace doppio::audio {
namespace {

constexpr int32_t kBlock = 1 << 14;

// A pipe may be live, and a read waits until it has all that it asked for.
constexpr int32_t kBlockOfPipe = 1 << 10;

Wave Deinterleave(std::span<const float> samples, int32_t sample_rate, int32_t channels) {
  Wave wave{sample_rate, Matrix(channels, static_cast<int32_t>(samples.size()) / channels)};
  for (int32_t c = 0; c < channels; ++c) {
    const std::span<float> row = wave.samples.Row(c);
    for (size_t i = 0; i < row.size(); ++i) row[i] = samples[i * channels + c];
  }
  return wave;
}

Wave ReadBlock(SoundFile& file, int32_t length) {
  Vector samples(static_cast<size_t>(length) * file.channels());
  samples.resize(file.Read(samples) * file.channels());
  return Deinterleave(samples, file.sample_rate(), file.channels());
}

SoundFile::ReadAt ReaderOf(const std::string& bytes) {
  return [&bytes](int64_t offset, std::span<char> out) { bytes.copy(out.data(), out.size(), offset); };
}

class WavSource final : public AudioSource {
 public:
  explicit WavSource(ByteReader& bytes) : riff_(bytes, true), block_(bytes.BytesLeft() ? kBlock : kBlockOfPipe) {}

  Wave Next() override {
    const std::string piece = riff_.Next(block_);
    SoundFile file(std::ssize(piece), ReaderOf(piece));
    Wave wave = ReadBlock(file, block_);
    done_ += wave.length();
    if (wave.length() == 0) wave.missing_samples = CheckHasSamples(done_, riff_.Finish());
    return wave;
  }

  int64_t length() const override { return riff_.length(); }

 private:
  RiffReader riff_;
  int32_t block_;
  int64_t done_ = 0;
};

class CodedSource final : public AudioSource {
 public:
  explicit CodedSource(const std::string& path)
      : disk_(std::in_place, path, unused_), file_(disk_->size(), [this](int64_t offset, std::span<char> out) {
          disk_->Read(offset, std::as_writable_bytes(out));
        }) {}
  explicit CodedSource(AudioBytes audio) : bytes_(std::move(audio.file)), file_(std::ssize(bytes_), ReaderOf(bytes_)) {}

  Wave Next() override {
    Wave wave = ReadBlock(file_, ended_ ? 0 : kBlock);
    ended_ = wave.length() < kBlock;
    done_ += wave.length();
    if (wave.length() == 0) wave.missing_samples = CheckHasSamples(done_, std::max<int64_t>(file_.length() - done_, 0));
    return wave;
  }

  int64_t length() const override { return std::max<int64_t>(file_.length(), 0); }

 private:
  NoiseCounters unused_;
  std::optional<DiskFile> disk_;
  std::string bytes_;
  SoundFile file_;
  int64_t done_ = 0;
  bool ended_ = false;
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
    return Deinterleave(samples, sample_rate_, channels_);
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

std::unique_ptr<AudioSource> OpenAudio(ByteReader& bytes, const std::string& path) {
  if (BeginsWav(bytes)) return std::make_unique<WavSource>(bytes);
  if (DiskFile::IsRegular(path)) return std::make_unique<CodedSource>(path);
  return std::make_unique<CodedSource>(ExtractAudio(bytes));
}

std::unique_ptr<AudioSource> OpenRawAudio(ByteReader& bytes, int32_t sample_rate, int32_t channels) {
  return std::make_unique<RawSource>(bytes, sample_rate, channels);
}

std::unique_ptr<AudioSource> OpenWave(Wave wave) { return std::make_unique<WaveSource>(std::move(wave)); }

}  // namespace doppio::audio
