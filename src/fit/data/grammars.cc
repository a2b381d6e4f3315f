#include "fit/data/grammars.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "lang/graph/grammar.h"
#include "lang/ngram-estimator.h"
#include "lang/ngram-mixing.h"
#include "lang/ngram-pruning.h"
#include "recognizer/folder/rescorer-files.h"
#include "wfst/structure.h"

namespace doppio::fit {
namespace {

// Of two words or more.
constexpr int64_t kMostInSmallGraph = 50'000;

constexpr size_t kMostUtterancesForSmall = 10'000;

// Without the n-grams of words that the lexicon lacks, which are too ordinary to be warned of one by one.
lang::NgramModel Restricted(const lang::NgramModel& model, const wfst::SymbolTable& words,
                            std::vector<std::string>& missing) {
  std::vector<bool> known(model.words.NextId());
  for (const auto& [id, word] : model.words.symbols()) {
    known[id] = words.Find(word).has_value();
    if (!known[id] && ToLower(word) != "<unk>") missing.push_back(word);
  }
  lang::NgramModel result{model.order, model.words};
  for (int32_t i = 0; i < model.ngrams.size(); ++i) {
    const auto ngram = model.ngrams[i];
    if (std::all_of(ngram.begin(), ngram.end(), [&](int32_t id) { return known[id]; })) {
      result.Add(ngram, model.weights[i]);
    }
  }
  return result;
}

}  // namespace

// The cube leaves the middle of the range a model that is mostly the old one.
void MixInto(recognizer::LanguageModel& model, const lang::NgramModel& added, float specialize) {
  model.Change([&](const lang::NgramModel& base) { return lang::Mixed(base, added, std::pow(specialize, 3)); });
}

Grammars::Grammars(const FitOptions& options, Language& language, const Corpus& corpus, const InitialModel* initial,
                   Console& console)
    : options_(options), language_(language), corpus_(corpus), initial_(initial), console_(console) {
  if (const std::optional<lang::NgramModel> given = language.TakeGivenModel()) AdoptGiven(*given);
  if (given_) AddWordsOfTranscripts();
  if (!given_ && initial != nullptr && initial->IsPreserved() && initial->graph.left) Inherit();
}

void Grammars::Inherit() {
  const bool has_penalty = options_.IsGiven("--word-penalty");
  if (Mixes() || has_penalty || !options_.lexicon.empty()) {
    inherited_ = recognizer::LanguageModelOf(*initial_);
    if (!inherited_ && has_penalty)
      Fail(ErrorKind::kBadSetting, "`word_penalty` needs a new graph, and so `lm` or `specialize`=1");
    if (!inherited_) {
      console_.Say(
          "Note:      {} keeps no n-gram model apart from its graph, so that stays and gets no new words; `lm` would "
          "replace it",
          options_.init);
    }
  }
  keeps_graph_ = !inherited_;
  if (inherited_) AdaptInherited({});
}

void Grammars::AdaptInherited(std::span<const Item> held_out) {
  const lang::Lang& lang = language_.lang();
  inherited_->Change([&](lang::NgramModel model) { return lang::InWordsOf(std::move(model), lang.words); });
  if (Mixes()) MixInto(*inherited_, ModelOfTranscripts(held_out), initial_->specialize);
}

std::vector<std::string> Grammars::KnownWordsOf(const Item& item) const {
  const lang::Lang& lang = language_.lang();
  std::vector<std::string> sentence;
  for (const int32_t id : item.words) {
    if (id != lang.oov) sentence.push_back(lang.words.Symbol(id));
  }
  return sentence;
}

lang::NgramModel Grammars::ModelOfTranscripts(std::span<const Item> held_out) const {
  lang::NgramEstimator estimator(options_.lm_order);
  for (const std::span<const Item> items : {std::span(corpus_.train), held_out}) {
    for (const Item& item : items) estimator.AddSentence(KnownWordsOf(item));
  }
  return std::move(estimator).Estimate();
}

// A model with few words, or without the corpus's, is taken for a grammar that means what it says. A general one may
// still be meant for other speech, so it keeps most of the weight however well the transcripts predict each other.
// Word errors go on falling past the weight of the least perplexity, so that is doubled.
double Grammars::WeightOfTranscripts() const {
  constexpr double kMost = 0.3;
  constexpr double kMostNotGiven = 0.2;
  constexpr int64_t kFewestWords = 2000;
  if (options_.transcript_weight >= 0) return options_.transcript_weight;
  const bool general = words_of_given_ > kGeneralVocabulary && share_not_given_ < kMostNotGiven;
  if (options_.num_epochs == 0 || !general || corpus_.num_words < kFewestWords) return 0;
  const size_t total = corpus_.train.size();
  std::vector<std::vector<std::string>> sentences(std::min(kMostUtterancesForSmall, total));
  for (size_t i = 0; i < sentences.size(); ++i)
    sentences[i] = KnownWordsOf(corpus_.train[i * total / sentences.size()]);
  return 2 * lang::BestMixingWeight(*given_, sentences, options_.lm_order, kMost / 2);
}

bool Grammars::MixTranscriptsIntoGiven() {
  const double weight = WeightOfTranscripts();
  if (weight == 0) return false;
  given_ = lang::Mixed(*given_, ModelOfTranscripts({}), weight);
  console_.Say("{:10} the transcripts are mixed into {} with `transcript_weight`={:g}", "Language:", options_.lm,
               weight);
  return true;
}

void Grammars::MixInHeldOut(recognizer::WholeModel& model) {
  if (!inherited_ || !Mixes() || !options_.valid.empty() || corpus_.valid.empty()) return;
  model.DropGraph();
  small_.reset();
  inherited_.reset();
  inherited_ = recognizer::LanguageModelOf(*initial_);
  AdaptInherited(corpus_.valid);
  GiveSmallGraph(model);
}

void Grammars::AdoptGiven(const lang::NgramModel& given) {
  std::vector<std::string> missing;
  given_ = Restricted(given, language_.lang().words, missing);
  words_of_given_ = given_->words.NextId() - std::ssize(missing);
  if (missing.empty()) return;
  const auto is_in_model = [&](const lang::Pronunciation& entry) {
    return ToLower(entry.word) != "<unk>" && given_->words.Find(entry.word);
  };
  if (std::none_of(language_.lexicon().begin(), language_.lexicon().end(), is_in_model))
    Fail("{}: none of its words, such as '{}', is in the lexicon", options_.lm, Printable(missing.back()));
  console_.Say("Note:      {} words of {}, such as '{}', have no pronunciation and cannot be recognised",
               missing.size(), options_.lm, Printable(missing.back()));
}

void Grammars::AddWordsOfTranscripts() {
  const lang::Lang& lang = language_.lang();
  std::vector<int64_t> counts(lang.words.NextId());
  int64_t total = 0;
  for (const Item& item : corpus_.train) {
    total += std::ssize(item.words) + 1;
    for (const int32_t id : item.words) ++counts[id];
  }
  std::map<std::string, float> unlisted;  // Each with its share of the transcripts' words.
  for (const auto& [id, word] : lang.words.symbols()) {
    if (counts[id] == 0 || id == lang.oov) continue;
    const std::optional<int32_t> own = given_->words.Find(word);
    if (!own || given_->ngrams.Find({&*own, 1}) == wfst::SequenceNumbering::kAbsent)
      unlisted[word] = static_cast<float>(counts[id]) / static_cast<float>(total);
  }
  for (const auto& [word, share] : unlisted) share_not_given_ += share;
  extends_lm_ = !unlisted.empty();
  if (!extends_lm_) return;
  given_ = lang::WithUnigrams(*given_, unlisted);
  console_.Say("Note:      added {} of the transcripts that {} lacks, such as '{}'",
               FormatCount(std::ssize(unlisted), "word"), options_.lm, Printable(unlisted.begin()->first));
}

std::string Grammars::Describe() const {
  if (keeps_graph_) return "the graph of " + options_.init;
  if (inherited_) {
    return fmt::format("the {}-gram model of {}{}", inherited_->in_graph.order, options_.init,
                       options_.num_epochs != 0 ? ", with the transcripts mixed in" : "");
  }
  return fmt::format("a {}-gram model from {}", given_ ? given_->order : options_.lm_order,
                     given_ ? options_.lm : "the transcripts");
}

Digest Grammars::DigestOfGiven() const {
  Digest digest;
  if (!given_) return digest;
  std::vector<uint64_t> words(given_->words.NextId());
  for (const auto& [id, word] : given_->words.symbols()) words[id] = Digest().Add(word).value();
  for (int32_t i = 0; i < given_->ngrams.size(); ++i) {
    for (const int32_t id : given_->ngrams[i]) digest.Add(words[id]);
    digest.Add({&given_->weights[i].probability, 1}).Add({&given_->weights[i].back_off, 1});
  }
  return digest;
}

// From utterances that are spread over the corpus, and from as many without words as training makes.
lang::NgramModel Grammars::Estimate(size_t most_utterances) const {
  lang::NgramEstimator estimator(options_.lm_order);
  for (const lang::Pronunciation& entry : language_.lexicon()) estimator.AddWord(entry.word);
  const size_t total = corpus_.train.size();
  const size_t count = std::min(most_utterances, total);
  for (size_t i = 0; i < count; ++i) {
    std::vector<std::string> sentence;
    for (const int32_t id : corpus_.train[i * total / count].words)
      sentence.push_back(language_.lang().words.Symbol(id));
    estimator.AddSentence(sentence);
  }
  const double speechless = options_.augment.ShareOf(options_.augment.speechless) * static_cast<double>(count);
  for (int64_t i = std::llround(std::ceil(speechless)); i > 0; --i) estimator.AddSentence({});
  return std::move(estimator).Estimate();
}

// Most n-grams of transcripts occur once, and say little.
int64_t Grammars::MostInGraph() const {
  return given_ ? recognizer::kMostNgramsInStaticGraph
                : std::min(recognizer::kMostNgramsInStaticGraph, 12'000 + corpus_.num_words / 50);
}

Fst Grammars::GrammarOf(const lang::NgramModel& model, int64_t most) const {
  if (lang::CountLongNgrams(model) > most) return GrammarOf(lang::Pruned(model, most), most);
  Fst grammar = WithContext(given_ ? options_.lm : "the language model",
                            [&] { return lang::MakeGrammar(model, language_.lang().words); });
  wfst::SortArcs(grammar, Side::kInput);
  return grammar;
}

Fst Grammars::Whole() const {
  return given_ ? GrammarOf(*given_, INT64_MAX) : GrammarOf(Estimate(SIZE_MAX), INT64_MAX);
}

const Fst& Grammars::Small() {
  const int64_t most = std::min(kMostInSmallGraph, MostInGraph());
  if (!small_ && inherited_) small_ = GrammarOf(inherited_->in_graph, INT64_MAX);
  if (!small_) small_ = given_ ? GrammarOf(*given_, most) : GrammarOf(Estimate(kMostUtterancesForSmall), most);
  return *small_;
}

void Grammars::GiveSmallGraph(recognizer::WholeModel& model) {
  if (model.graph.left) return;
  if (inherited_) return recognizer::MakeGraph(language_.lang(), *inherited_, NeedsLookAhead(*initial_), model);
  if (!keeps_graph_) return recognizer::MakeStaticGraph(language_.lang(), Small(), model);
  model.graph = initial_->graph;
  model.words = initial_->words;
  model.grammar = initial_->grammar;
  model.rescorer = initial_->rescorer;
  model.files = initial_->files;
}

void Grammars::GiveFinalGraph(recognizer::WholeModel& model) {
  if (inherits()) return GiveSmallGraph(model);
  if (given_ && MixTranscriptsIntoGiven()) {
    small_.reset();
    model.DropGraph();
  }
  std::optional<lang::NgramModel> estimated = given_ ? std::nullopt : std::optional(Estimate(SIZE_MAX));
  const lang::NgramModel& whole = given_ ? *given_ : *estimated;
  const int64_t size = lang::CountLongNgrams(whole);
  const bool is_small =
      std::min(size, MostInGraph()) <= kMostInSmallGraph && (given_ || corpus_.train.size() <= kMostUtterancesForSmall);
  Fst grammar = GrammarOf(whole, MostInGraph());
  const auto rescorer =
      size > MostInGraph() ? recognizer::MakeRescorer(grammar, whole, language_.lang().words) : nullptr;
  estimated.reset();
  is_small ? GiveSmallGraph(model) : recognizer::MakeStaticGraph(language_.lang(), std::move(grammar), model);
  recognizer::AdoptRescorer(rescorer, model);
}

}  // namespace doppio::fit
