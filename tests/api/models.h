// The models and the audio that this folder's tests share.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "support/speakers.h"
#include "support/tones.h"

namespace doppio::testing {

// It has the folders "model", which is Vosk's kind, and "speakers".
inline const Workspace& Models() {
  static const Workspace work;
  if (work.Exists("speakers")) return work;
  WriteToneCorpus(work, "train", 60, 1);
  work.Run(kFitTones + "--num-epochs=15 --precision=fp32 --use-gpu=no train own; nnet3-export own model");
  WriteSpeakerModel(work, "speakers");
  return work;
}

// At 8 kHz, with three seconds of silence after each sentence but the last.
inline std::vector<int16_t> Speak(const std::vector<std::string>& sentences) {
  std::vector<int16_t> samples;
  for (const std::string& sentence : sentences) {
    if (!samples.empty()) samples.resize(samples.size() + 24000);
    for (const float sample : SpeakTones(sentence, 8000, 1).samples) samples.push_back(static_cast<int16_t>(sample));
  }
  return samples;
}

}  // namespace doppio::testing
