// From the audio under a result's words to a speaker vector.
#pragma once

#include <memory>
#include <span>

#include "audio/resample.h"
#include "base/context.h"
#include "base/pool.h"
#include "feat/feature-stream.h"
#include "nnet3/infer/xvector.h"
#include "recognizer/engine/result.h"
#include "recognizer/engine/score-stream.h"

namespace doppio::recognizer {

// What a SpeakerModel's streams share.
struct SpeakerParts : Pinned {
  SpeakerParts(Context own_context, feat::FeatureSettings features)
      : context(std::move(own_context)), front_end(std::move(features)) {}

  Context context;
  feat::FrontEnd front_end;
  Nnet nnet;
  Vector mean;
  Matrix transform;
  Pool<nnet3::XvectorExtractor> extractors;
};

// The speaker model's features of one stream, for as long as a result may need them.
class Voice : Pinned {
 public:
  // `begin` is the time in the stream of the first sample that this will get.
  Voice(std::shared_ptr<const SpeakerParts> parts, int32_t sample_rate, double begin);

  const SpeakerParts* parts() const { return parts_.get(); }

  void Accept(std::span<const float> samples);
  void End();

  // Gives the result its vector, if its words last long enough.
  void Describe(Result& result) const;

  void ForgetBefore(double seconds);

 private:
  int64_t FrameAt(double seconds) const;

  std::shared_ptr<const SpeakerParts> parts_;
  double begin_;
  audio::Resampler resampler_;
  feat::FeatureStream features_;
  feat::FrameQueue frames_;
  int64_t first_kept_ = 0;
};

}  // namespace doppio::recognizer
