#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/pool.h"
#include "nnet3/model/chunked-network.h"
#include "recognizer/folder/model-parts.h"

namespace doppio::recognizer {

// What a Model's streams share.
struct Engine : ModelParts, Pinned {
  // Works in the current context, and keeps that. It is an Error if the parts do not fit together.
  explicit Engine(ModelParts parts);

  // The left graph, composed with this one unless it is null.
  std::shared_ptr<const decoder::SearchGraph> MakeGraph(wfst::SharedSource right) const;

  // It is an Error if there is no such word.
  const std::string& TextOf(int32_t word) const;

  // The scores of a whole utterance, from features that are not yet normalized. Without i-vectors, it extracts one from
  // all the frames. The statistics are as in FrontEnd::Normalize.
  Matrix ScoreWhole(Matrix features, feat::Ivectors ivectors = {}, const DoubleMatrix& speaker_stats = {}) const;

  // Of output frames.
  double SecondsOf(int64_t outputs) const { return front_end.SecondsOf(outputs * settings.frame_subsampling_factor); }

  Context context = CurrentContext();
  std::vector<std::pair<int32_t, std::string>> texts;  // By id. It replaces `words`, which takes four times the memory.
  feat::FrontEnd front_end;
  nnet3::Inference network;
  decoder::PhoneFilter pauses;
  decoder::PhoneFilter unweighted;  // The phones of streaming.silence.

  // Nothing if the model needs whole utterances, for the reason that follows.
  std::optional<nnet3::ChunkedNetwork> chunks;
  std::string needs_whole;
  Pool<nnet3::Executor> executors;
};

}  // namespace doppio::recognizer
