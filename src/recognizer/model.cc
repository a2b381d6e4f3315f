#include "recognizer/model.h"

#include "cudamatrix/precision.h"
#include "lang/word-positions.h"
#include "recognizer/engine.h"
#include "recognizer/folder/model-folder.h"
#include "recognizer/utterances.h"

namespace doppio::recognizer {
namespace {

ModelSettings WithOptions(ModelSettings settings, const ModelOptions& options) {
  if (!(options.beam >= 0 && options.acoustic_scale >= 0))
    Fail(ErrorKind::kBadSetting, "`beam` and `acoustic_scale` cannot be negative");
  if (options.acoustic_scale > 0) settings.acoustic_scale = options.acoustic_scale;
  return settings;
}

nnet3::AcousticModel PreparedForSearch(nnet3::AcousticModel model) {
  model.PrepareForSearch();
  return model;
}

}  // namespace

Engine::Engine(const ModelParts& parts, const ModelOptions& options)
    : settings(WithOptions(parts.settings, options)),
      front_end(settings.features),
      model(PreparedForSearch(parts.model)),
      network(model.nnet, settings.inference(), model.priors),
      phones(parts.phones),
      words(parts.words),
      knows_times(lang::HasWordPositions(phones)),
      graph(parts.graph, model.transitions.pdf_of_id()),
      search_options{.beam = options.beam > 0 ? options.beam : ModelSettings::kBeam,
                     .lattice_beam = 0,
                     .max_active = ModelSettings::kMaxActive} {}

Model::Model(const std::string& folder, const ModelOptions& options, Context context) {
  const ContextScope scope(context);
  WarnIfPrecisionIsMissing();
  engine_ = std::make_shared<Engine>(ReadModelFolder(folder), options);
}

Model::Model(const ModelParts& parts, const ModelOptions& options)
    : engine_(std::make_shared<Engine>(parts, options)) {}

int32_t Model::sample_rate() const { return engine_->front_end.takes_audio() ? engine_->front_end.sample_rate() : 0; }

bool Model::knows_times() const { return engine_->knows_times; }

Result Model::Transcribe(const std::string& audio_file) const {
  const ContextScope scope(engine_->context);
  CheckTakesAudio(*this, audio_file);
  data::UtteranceReader reader;
  return Recognize(*this, data::UtteranceOfFile(audio_file), {}, reader);
}

}  // namespace doppio::recognizer
