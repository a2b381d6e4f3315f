#pragma once

#include "data/utterance-audio.h"
#include "nnet3bin/recognizer/transcript-output.h"
#include "recognizer/model.h"

namespace doppio::nnet3bin {

struct LiveOptions {
  data::RawFormat raw;
  int32_t alternatives = 0;
  bool by_channel = false;
  bool partial = false;
};

// Writes each sentence when it ends.
void FollowLiveAudio(const recognizer::Model& model, const data::Utterance& utterance, const LiveOptions& options,
                     const OutputOptions& output_options);

}  // namespace doppio::nnet3bin
