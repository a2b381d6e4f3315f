#include <nanobind/stl/unique_ptr.h>

#include <mutex>

#include "base/unicode.h"
#include "cudamatrix/precision.h"
#include "native/calls.h"
#include "native/streams.h"
#include "recognizer/aligner.h"
#include "recognizer/band-check.h"
#include "recognizer/engine/engine.h"
#include "recognizer/utterances.h"

namespace doppio::python {
namespace {

class SharedModel : Pinned {
 public:
  // The kind and the message of an error, or a result.
  using Outcome = std::variant<std::tuple<int, Text>, ResultTuple>;

  explicit SharedModel(recognizer::Model model) : model_(std::move(model)), band_(model_) {}

  const recognizer::Model& model() const { return model_; }
  const recognizer::Engine& engine() const { return model_.engine(); }

  std::unique_ptr<SharedModel> WithGrammar(const std::vector<Text>& phrases) const {
    std::vector<std::string> texts;
    texts.reserve(phrases.size());
    for (const Text& phrase : phrases) texts.push_back(phrase.bytes);
    return Released(engine().context, [&] { return std::make_unique<SharedModel>(model_.WithGrammar(texts)); });
  }

  std::vector<Outcome> Transcribe(const std::vector<Audio>& audios, int32_t alternatives, std::optional<int> threads) {
    if (alternatives < 0 || alternatives > 1000)
      Fail(ErrorKind::kBadSetting, "`alternatives` is {}, but must be from 0 to 1000", alternatives);
    if (threads) threads = MakeContext(*threads).threads;
    std::vector<data::Utterance> utterances;
    utterances.reserve(audios.size());
    for (const Audio& audio : audios) utterances.push_back(Checked(UtteranceOf(audio)));
    std::vector<Outcome> outcomes;
    const auto report = [&](const data::Utterance& utterance, const recognizer::Outcome& outcome) {
      if (outcome.failure) {
        outcomes.emplace_back(std::tuple(static_cast<int>(outcome.failure->kind()), Text{outcome.failure->what()}));
        return;
      }
      CheckBand(utterance, outcome.band);
      outcomes.emplace_back(ToTuple(JoinSentences(outcome.channels[0], alternatives)));
    };
    Released(engine().context, [&] {
      Interrupts interrupts;
      data::IvectorLookup none({});
      RecognizeAll(model_, utterances, {}, none, report,
                   {.alternatives = alternatives, .progress = [&](double) { interrupts.Poll(); }, .threads = threads});
    });
    return outcomes;
  }

  std::tuple<Words, Words, double> Align(const Audio& audio, const Text& transcript, float beam) {
    if (!(beam > 0)) Fail(ErrorKind::kBadSetting, "`beam` is {}, but must be above 0", beam);
    if (!model_.knows_times())
      Fail(ErrorKind::kUnsupported,
           "alignment needs word times, but the model's phones are not marked with their places in words");
    const data::Utterance utterance = Checked(UtteranceOf(audio));
    const std::vector<std::string_view> pieces = SplitAtAnySpace(transcript.bytes);
    return Released(engine().context, [&] {
      Interrupts interrupts;
      data::UtteranceReader reader;
      const recognizer::Alignment found = WithContext(utterance.id, [&] {
        return AlignerFor(beam)->Align(utterance, {pieces.begin(), pieces.end()},
                                       {.between_blocks = [&] { interrupts.Poll(); }}, reader);
      });
      CheckBand(utterance, found.band);
      return std::tuple(ToTuples(found.words), ToTuples(found.phones), found.seconds);
    });
  }

  ArrayOut<float> Features(const Audio& audio) const {
    return ToArray(Released(engine().context, [&] {
      Matrix features = RawFeatures(audio);
      if (!features.empty()) engine().front_end.Normalize({}, features);
      return features;
    }));
  }

  ArrayOut<float> Outputs(const Audio& audio) const {
    return ToArray(Released(engine().context, [&] {
      Matrix features = RawFeatures(audio);
      if (features.empty()) return Matrix(0, engine().network.OutputDim());
      Matrix scores = engine().ScoreWhole(std::move(features));
      for (float& score : scores.values()) score /= engine().settings.acoustic_scale;
      return scores;
    }));
  }

 private:
  data::Utterance Checked(data::Utterance utterance) const {
    CheckTakesAudio(model_, utterance.id);
    return utterance;
  }

  Matrix RawFeatures(const Audio& audio) const {
    Checked(UtteranceOf(audio));
    audio::Wave wave = engine().front_end.Convert(ReadMixed(audio));
    Matrix features = engine().front_end.Extract(wave.samples.values());
    return features.empty() ? Matrix(0, engine().settings.features.options->Dim()) : std::move(features);
  }

  void CheckBand(const data::Utterance& utterance, data::Band band) {
    const std::lock_guard lock(mutex_);
    band_.Check(utterance, band);
  }

  // The last is kept, since its index of the words takes longer to make than a short alignment.
  std::shared_ptr<const recognizer::Aligner> AlignerFor(float beam) {
    const std::lock_guard lock(mutex_);
    if (!aligner_ || beam != aligners_beam_) aligner_ = std::make_shared<recognizer::Aligner>(model_, beam);
    aligners_beam_ = beam;
    return aligner_;
  }

  recognizer::Model model_;
  std::mutex mutex_;  // For the rest.
  recognizer::BandCheck band_;
  std::shared_ptr<const recognizer::Aligner> aligner_;
  float aligners_beam_ = 0;
};

std::unique_ptr<SharedModel> OpenModel(const std::filesystem::path& folder,
                                       const std::optional<std::filesystem::path>& graph, float beam,
                                       float acoustic_scale, const Text& precision, int threads, bool gpu) {
  Context context = MakeContext(threads, gpu);
  context.precision = PrecisionNamed(precision.bytes);
  return Released(context, [&] {
    return std::make_unique<SharedModel>(recognizer::Model(folder, {beam, acoustic_scale, graph.value_or("")}));
  });
}

std::unique_ptr<SharedStream> OpenStream(const SharedModel& model, int32_t sample_rate, int32_t alternatives,
                                         float pause, float longest, const recognizer::SpeakerModel* speakers) {
  recognizer::StreamOptions options{sample_rate, alternatives, {.after_speech = pause, .longest = longest}};
  if (speakers != nullptr) options.speakers = *speakers;
  return Released(model.engine().context, [&] { return std::make_unique<SharedStream>(model.model(), options); });
}

}  // namespace

void DefineModels(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<SharedModel>(module, "Model")
      .def("sample_rate", [](const SharedModel& self) { return self.model().sample_rate(); })
      .def("output_period", [](const SharedModel& self) { return self.engine().SecondsOf(1); })
      .def(
          "has_word",
          [](const SharedModel& self, const Text& word) { return self.model().FindWord(word.bytes).has_value(); },
          "word"_a)
      .def("with_grammar", &SharedModel::WithGrammar, "phrases"_a)
      .def("transcribe", &SharedModel::Transcribe, "audios"_a, "alternatives"_a, "threads"_a.none())
      .def("align", &SharedModel::Align, "audio"_a, "transcript"_a, "beam"_a)
      .def("features", &SharedModel::Features, "audio"_a)
      .def("outputs", &SharedModel::Outputs, "audio"_a)
      .def("stream", OpenStream, "sample_rate"_a, "alternatives"_a, "pause"_a, "longest"_a, "speakers"_a.none());
  module.def("open_model", OpenModel, "folder"_a, "graph"_a.none(), "beam"_a, "acoustic_scale"_a, "precision"_a,
             "threads"_a, "gpu"_a);
}

}  // namespace doppio::python
