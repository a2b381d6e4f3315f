#include "fit/data/signal.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"

namespace doppio::fit {

Signature Signature::Of(std::span<const float> values) {
  Signature signature;
  const size_t stretches = signature.levels.size() / 2;
  for (size_t k = 0; k < stretches; ++k) {
    const size_t begin = std::max<size_t>(1, k * values.size() / stretches);
    const size_t end = std::max(begin, (k + 1) * values.size() / stretches);
    const float* data = values.data();
    float power = 0;
    float change = 0;
#pragma omp simd reduction(+ : power, change)
    for (size_t i = begin; i < end; ++i) {
      power += data[i] * data[i];
      change += (data[i] - data[i - 1]) * (data[i] - data[i - 1]);
    }
    const auto count = static_cast<float>(std::max<size_t>(1, end - begin));
    signature.levels[2 * k] = std::min(1e18F, std::sqrt(power / count));
    signature.levels[2 * k + 1] = std::min(1e18F, std::sqrt(change / count));
  }
  return signature;
}

double Signature::DistanceTo(const Signature& other, float step) const {
  double distance = 0;
  for (size_t i = 0; i < levels.size(); ++i)
    distance = std::max(distance, std::abs(levels[i] - other.levels[i]) / (1e-6 + 0.5 * step + 1e-3 * levels[i]));
  return distance;
}

Signal ReadSignal(const data::Utterance& source, const feat::FrontEnd& front_end, data::UtteranceReader& reader,
                  Digest* digest) {
  if (source.audio.file.empty() && source.features.file.empty()) Fail("it is no longer listed");
  if (!data::UsesAudio(source, front_end)) {
    Matrix features = data::UtteranceReader::ReadStored(source);
    if (digest != nullptr) digest->Add(features.values());
    return {.features = std::move(features)};
  }
  audio::Wave wave = reader.ReadAudio(source);
  if (digest != nullptr) digest->Add(wave.samples.values()).Add(wave.sample_rate);
  return {front_end.Convert(std::move(wave))};
}

Measures MeasuresOf(const Signal& signal, const feat::FrontEnd& front_end) {
  const int32_t samples = signal.wave.length();
  if (samples == 0) return {0, signal.features.rows(), Signature::Of(signal.features.values())};
  return {samples, front_end.framing().NumFrames(samples), Signature::Of(signal.wave.samples.values())};
}

// A command may add random noise, and then differs from itself as much.
void CheckUnchanged(const Measures& before, const Measures& now, const data::Utterance& source,
                    const feat::FrontEnd& front_end) {
  const float step = now.samples > 0 ? 1 : 0;
  if (before.samples != now.samples || before.frames != now.frames) Fail("its length has changed since the run began");
  const double distance = before.signature.DistanceTo(now.signature, step);
  if (distance <= 1) return;
  data::UtteranceReader reader;
  if ((step > 0 ? source.audio : source.features).file.ends_with('|') &&
      distance <=
          5 * MeasuresOf(ReadSignal(source, front_end, reader), front_end).signature.DistanceTo(now.signature, step)) {
    return;
  }
  Fail("its {} changed since the run began", step > 0 ? "audio has" : "features have");
}

}  // namespace doppio::fit
