#include "recognizer/model.h"

#include <mutex>
#include <unordered_map>

#include "base/log.h"
#include "base/text.h"
#include "base/unicode.h"
#include "cudamatrix/precision.h"
#include "lang/graph/phrases.h"
#include "lang/written-text.h"
#include "recognizer/engine/vocabulary.h"
#include "recognizer/folder/any-folder.h"
#include "recognizer/utterances.h"

namespace doppio::recognizer {

// Each is made when it is first needed.
struct Model::Lookups {
  std::mutex mutex;
  std::optional<Vocabulary> vocabulary;
  std::optional<std::unordered_map<std::string_view, int32_t>> ids;
};

Model::Model(const std::string& folder, const ModelOptions& options, const Context& context) {
  const ContextScope scope(context);
  WarnIfPrecisionIsMissing();
  if (!(options.beam >= 0 && options.acoustic_scale >= 0))
    Fail(ErrorKind::kBadSetting, "`beam` and `acoustic_scale` cannot be negative");
  ModelParts parts = ReadAnyFolder(folder, options.graph);
  *this = WithContext(folder, [&] { return Model(std::move(parts), options); });
}

Model::Model(ModelParts parts, const ModelOptions& options) : lookups_(std::make_shared<Lookups>()) {
  if (options.acoustic_scale > 0) parts.settings.acoustic_scale = options.acoustic_scale;
  if (options.beam > 0) parts.streaming.search.beam = options.beam;
  engine_ = std::make_shared<Engine>(std::move(parts));
  graph_ = engine_->MakeGraph(engine_->graph.right);
}

int32_t Model::sample_rate() const { return engine_->front_end.takes_audio() ? engine_->front_end.sample_rate() : 0; }

bool Model::knows_times() const { return !engine_->phone_places.empty() || engine_->rough_times; }

std::optional<int32_t> Model::FindWord(std::string_view word) const {
  const std::lock_guard lock(lookups_->mutex);
  if (!lookups_->ids) {
    std::unordered_map<std::string_view, int32_t> ids;
    for (const auto& [id, text] : engine_->texts) ids.emplace(text, id);
    lookups_->ids = std::move(ids);
  }
  const auto found = lookups_->ids->find(word);
  return found == lookups_->ids->end() ? std::nullopt : std::optional(found->second);
}

Model Model::WithGrammar(const std::vector<std::string>& phrases) const {
  const ContextScope scope(engine_->context);
  std::unique_lock lock(lookups_->mutex);
  const Vocabulary& vocabulary = lookups_->vocabulary ? *lookups_->vocabulary : lookups_->vocabulary.emplace(*engine_);
  lock.unlock();
  std::vector<std::vector<int32_t>> known;
  std::vector<std::string> unknown;
  for (const std::string& phrase : phrases) {
    std::vector<int32_t> ids;
    const std::vector<std::string_view> pieces = SplitAtAnySpace(phrase);
    for (const auto& [word, initial] :
         lang::FindWords(std::vector<std::string>(pieces.begin(), pieces.end()), vocabulary.index())) {
      if (const std::optional<int32_t> id = word == "[unk]" ? vocabulary.Unknown() : vocabulary.Find(word)) {
        ids.push_back(*id);
      } else {
        unknown.emplace_back(word);
      }
    }
    if (!ids.empty()) known.push_back(std::move(ids));
  }
  if (known.empty()) Fail("the grammar has no word that the model knows");
  if (!unknown.empty())
    Warn("The model lacks these words of the grammar, which are left out: {}", Printable(Join(unknown, " "), 400));
  Fst bigram = lang::PhraseBigram(known);
  for (Fst::State& state : bigram.states) {
    for (Arc& arc : state.arcs) arc.ilabel = vocabulary.LabelOf(arc.olabel);
  }
  Model model = *this;
  model.graph_ = engine_->MakeGraph(wfst::SourceOf(std::move(bigram)));
  model.has_grammar_ = true;
  return model;
}

Result Model::Transcribe(const std::string& audio_file) const {
  CheckTakesAudio(*this, audio_file);
  const data::Utterance utterance = data::UtteranceOfFile(audio_file);
  data::IvectorLookup none({});
  Result result;
  RecognizeAll(*this, {&utterance, 1}, {}, none, [&](const data::Utterance&, const Outcome& outcome) {
    if (outcome.failure) throw Error(*outcome.failure);
    result = JoinSentences(outcome.channels[0]);
  });
  return result;
}

}  // namespace doppio::recognizer
