// Recognition of files, and of the utterances of data directories.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/function-ref.h"
#include "data/ivector-table.h"
#include "data/utterance-audio.h"
#include "recognizer/model.h"

namespace doppio::recognizer {

// The error names the audio.
void CheckTakesAudio(const Model& model, const std::string& audio);

// Empty unless the model normalizes by speaker.
feat::SpeakerStats GatherSpeakerStats(const Model& model, std::span<const data::Utterance> utterances);

struct RecognizeOptions {
  int32_t alternatives = 0;
  bool by_channel = false;  // If not, the channels are mixed.
  data::RawFormat raw;
  std::function<void(double)> progress;  // Gets the share of the work that is done.
  std::optional<int> threads;            // As in Context, in place of the model's.
};

struct Outcome {
  std::vector<std::vector<Result>> channels;  // The sentences of each.
  double seconds = 0;
  data::Band band;
  std::optional<Error> failure;

  // Of all channels, one after the other.
  std::vector<std::string> Words() const;
};

// Works on all of the model's threads, each with several utterances in a batch. It reports in order, from one thread at
// a time. An utterance adapts to up to nine of the same speaker that come just before it.
void RecognizeAll(const Model& model, std::span<const data::Utterance> utterances, const feat::SpeakerStats& speakers,
                  data::IvectorLookup& ivectors, FunctionRef<void(const data::Utterance&, const Outcome&)> report,
                  const RecognizeOptions& options = {});

}  // namespace doppio::recognizer
