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

namespace doppio::recognizer {

// The error names the audio.
void CheckTakesAudio(const Model& model, const std::string& audio);

// From its audio, or else from its stored features.
Result Recognize(const Model& model, const data::Utterance& utterance, StreamOptions options,
                 data::UtteranceReader& reader);

// Empty unless the model normalizes by speaker.
feat::SpeakerStats GatherSpeakerStats(const Model& model, std::span<const data::Utterance> utterances);

struct Outcome {
  Result result;
  std::optional<Error> failure;

  std::vector<std::string> Words() const;
};

// Works on all of the model's threads, and reports in order, on the calling one.
void RecognizeAll(const Model& model, std::span<const data::Utterance> utterances, const feat::SpeakerStats& speakers,
                  data::IvectorLookup& ivectors, FunctionRef<void(const data::Utterance&, const Outcome&)> report);

}  // namespace doppio::recognizer
