#include "audio/wave.h"

#include <algorithm>
#include <array>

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
Vector ReadInterleaved(SoundFile& file) {
  constexpr int64_t kMostOnTrust = 1 << 24;
  const size_t channels = file.channels();
  const size_t piece = channels * std::max<size_t>(1, (1 << 13) / channels);
  Vector samples;
  samples.reserve(
      std::min<int64_t>(file.length(), file.holds_length() ? INT32_MAX : kMostOnTrust / channels) * channels + piece);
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

Wave Deinterleave(Vector samples, int32_t sample_rate, int32_t channels) {
  const auto length = static_cast<int32_t>(samples.size() / channels);
  samples.resize(static_cast<size_t>(length) * channels);
  if (channels > 1 && length > 0) samples = Transposed(samples, length);
  return {sample_rate, Matrix(channels, length, std::move(samples))};
}

Wave ReadWave(ByteReader& bytes) {
  SoundFile file(bytes);
  Wave wave = Deinterleave(ReadInterleaved(file), file.sample_rate(), file.channels());
  wave.missing_samples = file.Finish();
  return wave;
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

void WarnIfCutShort(std::string_view key, std::string_view origin, const Wave& wave) {
  if (wave.missing_samples == 0) return;
  Warn("Key '{}' ({}) is truncated or damaged: it should have {} samples, but there are {}; using those", key, origin,
       wave.length() + wave.missing_samples, wave.length());
}

void CheckIsWhole(int64_t length, int64_t missing, int32_t sample_rate) {
  if (missing == 0) return;
  Fail("the audio is truncated or damaged: it has {} samples ({:.2f} s), and should have at least {}", length,
       static_cast<double>(length) / sample_rate, length + missing);
}

}  // namespace doppio::audio
