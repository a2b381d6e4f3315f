// Speech recognition with a trained model.
//
//   const Model model("exp/model");
//   std::puts(model.Transcribe("talk.flac").Text().c_str());
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/context.h"
#include "base/error.h"
#include "recognizer/engine/result.h"

namespace doppio::decoder {
class SearchGraph;
}

namespace doppio::recognizer {

struct Engine;
struct ModelParts;

struct ModelOptions {
  float beam = 0;            // Width of the search; 0 for the model's own.
  float acoustic_scale = 0;  // Weight of the audio against the language model; 0 for the model's own.
  std::string graph;         // A folder with another graph for the model; empty for its own.
};

// It never changes, so any number of threads and streams may share it. Copies are cheap, and share all their memory.
class Model {
 public:
  // The folder is ours, Vosk's, or one that Kaldi has prepared for online decoding.
  // All work on this model is done in the context, whichever thread asks for it.
  explicit Model(const std::string& folder, const ModelOptions& options = {},
                 const Context& context = CurrentContext());

  // The rate that audio is converted to, or 0 if the model takes only features.
  int32_t sample_rate() const;

  // Whether words get times. A model of our own needs phones that are marked with their positions in words for that.
  bool knows_times() const;

  // The number of the word that is spelt exactly so.
  std::optional<int32_t> FindWord(std::string_view word) const;

  // The same model, listening only for the words of these phrases and favouring their order. The phrase "[unk]" absorbs
  // other speech. A word that the model lacks is left out with a warning.
  Model WithGrammar(const std::vector<std::string>& phrases) const;

  // A file of any sample rate and number of channels. The path is taken literally, and never as a command.
  Result Transcribe(const std::string& audio_file) const;

  // The rest is for the library itself.
  explicit Model(ModelParts parts, const ModelOptions& options = {});
  const Engine& engine() const { return *engine_; }
  const decoder::SearchGraph& graph() const { return *graph_; }
  bool has_grammar() const { return has_grammar_; }

 private:
  struct Lookups;

  std::shared_ptr<const Engine> engine_;
  std::shared_ptr<const decoder::SearchGraph> graph_;
  std::shared_ptr<Lookups> lookups_;
  bool has_grammar_ = false;
};

}  // namespace doppio::recognizer
