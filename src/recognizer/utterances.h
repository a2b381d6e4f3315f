// Recognition of the utterances of data directories.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/function-ref.h"
#include "data/ivector-table.h"
#include "data/utterance-reader.h"
#include "recognizer/stream.h"

namespace doppio {

// The error names the audio.
void CheckTakesAudio(const Model& model, const std::string& audio);

// From its audio, or else from its stored features.
Result Recognize(const Model& model, const Utterance& utterance, StreamOptions options, UtteranceReader& reader);

// Empty unless the model normalizes by speaker.
SpeakerStats GatherSpeakerStats(const Model& model, std::span<const Utterance> utterances);

struct Outcome {
  Result result;
  std::optional<Error> failure;

  std::vector<std::string> Words() const;
};

// Works on all of the model's threads, and reports in order, on the calling one.
void RecognizeAll(const Model& model, std::span<const Utterance> utterances, const SpeakerStats& speakers,
                  IvectorLookup& ivectors, FunctionRef<void(const Utterance&, const Outcome&)> report);

}  // namespace doppio
