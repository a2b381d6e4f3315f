#include "audio/wave.h"

#include <algorithm>
#include <array>

#include "audio/riff.h"
#include "audio/samples.h"
#include "audio/sound-file.h"
#include "base/log.h"

namespace doppio::audio {
namespace {

struct WavHeader {
  std::array<char, 4> riff{'R', 'I', 'F', 'F'};
  uint32_t riff_size;
  std::array<char, 8> wave_format{'W', 'A', 'V', 'E', 'f', 'm', 't', ' '};
  uint32_t format_size = 16;
  uint16_t integer_samples = 1;
  uint16_t channels;
  uint32_t sample_rate;
  uint32_t byte_rate;
  uint16_t block_size;
  uint16_t bits = 16;
  std::array<char, 4> data{'d', 'a', 't', 'a'};
  uint32_t data_size;
};
static_assert(sizeof(WavHeader) == 44);

// Files interleave the channels, and a Wave has one after the other.
template <typename Sample>
std::vector<Sample> Transposed(const std::vector<Sample>& samples, size_t rows) {
  const size_t cols = samples.size() / rows;
  std::vector<Sample> transposed(samples.size());
  for (size_t row = 0; row < rows; ++row) {
    for (size_t col = 0; col < cols; ++col) transposed[col * rows + row] = samples[row * cols + col];
  }
  return transposed;
}

// The length in the header is only a hint, since compressed audio may lack it or be cut short.
Vector ReadInterleaved(SoundFile& file, size_t file_size) {
  const size_t channels = file.channels();
  const size_t piece = channels * std::max<size_t>(1, (1 << 13) / channels);
  Vector samples;
  samples.reserve(std::clamp<int64_t>(file.length(), 0, static_cast<int64_t>(file_size)) * channels + piece);
  for (size_t count = piece; count == piece;) {
    const size_t start = samples.size();
    samples.resize(start + piece);
    count = file.Read(std::span(samples).subspan(start)) * channels;
    samples.resize(start + count);
    if (samples.size() / channels > INT32_MAX) Fail("the audio has more than {} samples", INT32_MAX);
  }
  return samples;
}

}  // namespace

Wave ReadWave(ByteReader& bytes) {
  const AudioBytes audio = ExtractAudio(bytes);
  SoundFile file(std::ssize(audio.file),
                 [&](int64_t offset, std::span<char> out) { audio.file.copy(out.data(), out.size(), offset); });
  Vector samples = ReadInterleaved(file, audio.file.size());
  const int32_t channels = file.channels();
  const auto length = static_cast<int32_t>(samples.size() / channels);
  const int64_t missing = CheckHasSamples(length, std::max(audio.missing_samples, file.length() - length));
  if (channels > 1) samples = Transposed(samples, length);
  return {file.sample_rate(), Matrix(channels, length, std::move(samples)), missing};
}

int64_t CheckHasSamples(int64_t length, int64_t missing) {
  if (length == 0) Fail("the audio {}: it has a header but no samples", missing > 0 ? "is truncated" : "is empty");
  return missing;
}

void WriteWave(Writer& out, const Wave& wave) {
  if (!out.binary()) Fail("audio has no text form; leave the option 't' out");
  const uint64_t size = wave.samples.values().size() * sizeof(int16_t);
  if (size == 0 || size >= 0x7FFFE000) Fail("cannot write {} samples as a WAV file", wave.samples.values().size());
  WavHeader header{};
  header.data_size = size;
  header.riff_size = size + sizeof header - 8;
  header.channels = wave.channels();
  header.sample_rate = wave.sample_rate;
  header.block_size = wave.channels() * sizeof(int16_t);
  header.byte_rate = header.sample_rate * header.block_size;
  std::vector<int16_t> samples(wave.samples.values().size());
  RoundToSixteenBits(wave.samples.values(), samples.data());
  if (wave.channels() > 1) samples = Transposed(samples, wave.channels());
  out.WriteRaw(&header, sizeof header);
  out.WriteRaw(samples.data(), size);
}

float FitToSixteenBits(Wave& wave) {
  const float factor = SixteenBitHeadroom(wave.samples.values());
  if (factor == 1) return 1;
  for (float& sample : wave.samples.values()) sample *= factor;
  return factor;
}

void WarnIfCutShort(std::string_view key, std::string_view origin, int64_t length, int64_t missing) {
  if (missing == 0) return;
  Warn("Key '{}' ({}) is truncated: its header says {} samples, but there are {}; using those", key, origin,
       length + missing, length);
}

void Downmix(Wave& wave) {
  if (wave.channels() <= 1) return;
  Matrix mean(1, wave.length());
  const float share = 1 / static_cast<float>(wave.channels());
  for (int32_t channel = 0; channel < wave.channels(); ++channel) {
    for (int32_t i = 0; i < wave.length(); ++i) mean(0, i) += share * wave.samples(channel, i);
  }
  wave.samples = std::move(mean);
}

}  // namespace doppio::audio
