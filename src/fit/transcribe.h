// What nnet3-transcribe does.
#pragma once

#include <span>
#include <string>

#include "base/flags.h"
#include "fit/model/recognizer.h"

namespace doppio {

struct TranscribeOptions {
  std::string format = "text";
  float beam = Recognizer::kBeam;
  float acoustic_scale = 0;  // The folder's, unless positive.
  IvectorOptions ivectors;

  void Declare(Flags& flags);
};

// Each input is an audio file or a data directory. Results go to standard output, in order. An utterance that cannot be
// read does not stop the others, but is an Error at the end.
void Transcribe(const TranscribeOptions& options, const std::string& model_folder, std::span<const std::string> inputs);

}  // namespace doppio
