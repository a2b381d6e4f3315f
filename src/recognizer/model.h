// Speech recognition with a trained model.
//
//   const Model model("exp/model");
//   std::puts(model.Transcribe("talk.flac").Text().c_str());
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "base/context.h"
#include "base/error.h"
#include "recognizer/result.h"

namespace doppio::recognizer {

struct Engine;
struct ModelParts;

struct ModelOptions {
  float beam = 0;            // Width of the search; 0 for the model's own.
  float acoustic_scale = 0;  // Weight of the audio against the language model; 0 for the model's own.
};

// It never changes, so any number of threads and streams may share it. Copies are cheap, and share all their memory.
class Model {
 public:
  // All work on this model is done in the context, whichever thread asks for it.
  explicit Model(const std::string& folder, const ModelOptions& options = {}, Context context = CurrentContext());

  // The rate that audio is converted to, or 0 if the model takes only features.
  int32_t sample_rate() const;

  // It takes phones that are marked with their positions in words.
  bool knows_times() const;

  // A file of any sample rate and number of channels. The path is taken literally, and never as a command.
  Result Transcribe(const std::string& audio_file) const;

  // The rest is for the library itself.
  explicit Model(const ModelParts& parts, const ModelOptions& options = {});
  const Engine& engine() const { return *engine_; }

 private:
  std::shared_ptr<const Engine> engine_;
};

}  // namespace doppio::recognizer
