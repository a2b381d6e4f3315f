#include "recognizer/band-check.h"

#include <algorithm>

#include "base/log.h"
#include "base/text.h"
#include "recognizer/engine/engine.h"

namespace doppio::recognizer {

BandCheck::BandCheck(const Model& model) {
  const std::optional<feat::FeatureOptions>& options = model.engine().settings.features.options;
  if (options) top_ = options->mel.high_freq + (options->mel.high_freq > 0 ? 0 : options->frame.sample_frequency / 2);
}

// Coders and resamplers take a little off the top of any audio, and the meter reaches only 8 kHz.
void BandCheck::Check(const data::Utterance& utterance, data::Band band) {
  const bool by_rate = static_cast<float>(band.sample_rate) / 2 < 0.9F * top_;
  if (band.sample_rate == 0 || (!by_rate && band.top >= 0.65F * std::min(top_, 8000.0F))) return;
  Warn(
      "'{}' {}, but the model listens up to {:g} Hz, so expect more errors in such audio. A model for telephone speech "
      "may do better",
      Printable(utterance.id, 200),
      by_rate
          ? fmt::format("is sampled at {} Hz, and so has no sound above {} Hz", band.sample_rate, band.sample_rate / 2)
          : fmt::format("has no sound above {:g} Hz, as if it had once been sampled at about 8000 Hz", band.top),
      top_);
  top_ = 0;
}

}  // namespace doppio::recognizer
