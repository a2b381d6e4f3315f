#include "audio/noise/noise-mixer.h"

#include <algorithm>
#include <cmath>

#include "audio/samples.h"
#include "base/error.h"

namespace doppio::audio {
namespace {

constexpr double kSilentPower = 0.5 * 0.5;  // Less than rounding to 16 bits can tell from nothing
constexpr int kRedraws = 10;

double Power(std::span<const float> samples) { return SumOfSquares(samples) / static_cast<double>(samples.size()); }

}  // namespace

NoiseMixer::NoiseMixer(NoiseMixOptions options, NoiseBank& bank) : options_(std::move(options)), bank_(bank) {
  if (options_.min_snr > options_.max_snr)
    Fail(ErrorKind::kBadSetting, "`min_snr`={} is above `max_snr`={}", options_.min_snr, options_.max_snr);
}

void NoiseMixer::FillFromShortClip(Clip& clip, int64_t offset, Random& random, std::span<float> out) {
  const auto take = [&](Clip& source, int64_t start, int64_t count, std::span<float> rest) {
    count = std::min(count, std::ssize(rest));
    if (count > 0) source.Read(start, rest.first(count));
    return rest.subspan(count);
  };
  std::span<float> rest = take(clip, offset, clip.length() - offset, out);
  if (options_.short_noise == "wrap") {
    take(clip, 0, offset, rest);
    for (int64_t i = clip.length(); i < std::ssize(out); ++i) out[i] = out[i - clip.length()];
    return;
  }
  while (!rest.empty()) {
    const DrawnClip next = bank_.Draw(clip.sample_rate(), random);
    rest = take(*next.clip, 0, next.clip->length(), rest);
  }
}

std::optional<NoiseMixer::Excerpt> NoiseMixer::TryExcerpt(int32_t sample_rate, Random& random, std::span<float> out) {
  const DrawnClip drawn = bank_.Draw(sample_rate, random);
  const int64_t slack = drawn.clip->length() - std::ssize(out);
  const auto offset = static_cast<int64_t>(random.Bits() % (slack >= 0 ? slack + 1 : drawn.clip->length()));
  slack >= 0 ? drawn.clip->Read(offset, out) : FillFromShortClip(*drawn.clip, offset, random, out);
  const double power = Power(out);
  if (power < kSilentPower) return std::nullopt;
  const double reference = options_.rms == "file" ? bank_.MeanSquare(drawn) : power;
  if (reference <= 0) return std::nullopt;
  return Excerpt{bank_.key(drawn), drawn.first_sample + offset, reference};
}

std::optional<NoiseMixer::Excerpt> NoiseMixer::DrawExcerpt(int32_t sample_rate, Random& random, std::span<float> out) {
  for (int attempt = 0; attempt <= kRedraws; ++attempt) {
    try {
      if (std::optional<Excerpt> excerpt = TryExcerpt(sample_rate, random, out)) return excerpt;
    } catch (const Error& error) {
      if (!options_.on_unreadable) throw;
      options_.on_unreadable(error);
    }
  }
  ++silent_noises_;
  return std::nullopt;
}

void NoiseMixer::Replace(Random& random, Wave& sound) {
  Vector noise(sound.length());
  if (DrawExcerpt(sound.sample_rate, random, noise)) std::copy(noise.begin(), noise.end(), sound.samples.data());
}

std::vector<AddedNoise> NoiseMixer::Mix(RandomStream stream, Wave& speech) {
  Random random(stream);
  if (!random.Chance(options_.probability) || speech.samples.empty()) return {};
  const double clean_power = Power(speech.samples.values());
  if (clean_power == 0) return {};
  std::vector<AddedNoise> added;
  Vector noise(speech.length());
  for (int32_t i = 0; i < options_.num_noises; ++i) {
    const double snr = options_.min_snr + double{options_.max_snr - options_.min_snr} * random.Uniform();
    const std::optional<Excerpt> excerpt = DrawExcerpt(speech.sample_rate, random, noise);
    if (!excerpt) continue;
    const double gain = std::sqrt(clean_power / excerpt->reference_power) * std::pow(10, -snr / 20);
    for (int32_t channel = 0; channel < speech.channels(); ++channel) {
      AddSamples(static_cast<float>(gain), noise.data(), speech.samples.Row(channel));
    }
    added.push_back({excerpt->key, excerpt->offset, gain, snr});
  }
  if (const double power = options_.normalize_output ? Power(speech.samples.values()) : 0; power > 0) {
    const auto factor = static_cast<float>(std::sqrt(clean_power / power));
    for (float& sample : speech.samples.values()) sample *= factor;
  }
  return added;
}

}  // namespace doppio::audio
