// Reads an utterance for a run, and tells whether it is still what it was.
#pragma once

#include <array>
#include <span>

#include "base/digest.h"
#include "data/utterance-reader.h"

namespace doppio::fit {

// Tells one utterance's signal from another's, but not from itself with other dither, which sox adds anew on every run.
// It is the level of eight stretches, and that of their changes from one value to the next.
struct Signature {
  std::array<float, 16> levels{};

  static Signature Of(std::span<const float> values);

  // Up to 1 for the same signal. `step` is that of the values' rounding: 1 for audio, and 0 for features.
  double DistanceTo(const Signature& other, float step) const;
};

struct Measures {
  int64_t samples = 0;  // At the features' rate; 0 if the features are stored.
  int32_t frames = 0;   // Without speed perturbation.
  Signature signature;
  uint64_t ivectors = 0;  // Their digest.
};

// One channel at the features' rate, or else stored features.
struct Signal {
  audio::Wave wave;
  Matrix features;
};

// The digest gets its exact values.
Signal ReadSignal(const data::Utterance& source, const feat::FrontEnd& front_end, data::UtteranceReader& reader,
                  Digest* digest = nullptr);

// All but the i-vectors.
Measures MeasuresOf(const Signal& signal, const feat::FrontEnd& front_end);

// It is an Error if the two are of different signals.
void CheckUnchanged(const Measures& before, const Measures& now, const data::Utterance& source,
                    const feat::FrontEnd& front_end);

}  // namespace doppio::fit
