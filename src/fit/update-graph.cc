#include "fit/update-graph.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "base/unicode.h"
#include "fit/data/grammars.h"
#include "fit/data/model-phones.h"
#include "fit/data/spelling.h"
#include "io/gzip.h"
#include "lang/model-lang.h"
#include "lang/ngram-estimator.h"
#include "lang/ngram-mixing.h"

namespace doppio::fit {
namespace {

void ForEachTextLine(const std::string& path, FunctionRef<void(const std::vector<std::string_view>&)> visit) {
  ByteReader bytes = io::OpenPlainOrGzipped(path);
  bool any = false;
  for (std::string line; bytes.ReadNonBlankLine(line);) {
    line = NormalForm(line);
    const std::vector<std::string_view> fields = SplitWords(line);
    if (!fields.empty()) WithContext(bytes.LineLocation(), [&] { visit(fields); });
    any |= !fields.empty();
  }
  bytes.Close();
  if (!any) Fail("{} is empty", path);
}

std::string SomeOf(const std::set<std::string>& words) {
  constexpr size_t kMost = 10;
  std::vector<std::string> shown;
  for (auto each = words.begin(); each != words.end() && shown.size() < kMost; ++each)
    shown.push_back(Printable(*each));
  return Join(shown, " ") + (words.size() > kMost ? " ..." : "");
}

class GraphUpdater {
 public:
  GraphUpdater(const GraphUpdate& update, const std::string& name)
      : update_(update), name_(name), model_(recognizer::ReadWholeModel(name)) {
    if (model_.lexicon.empty())
      Fail(ErrorKind::kUnsupported, "{} has no lexicon, and its graph does not show where words end", name);
    language_model_ = recognizer::LanguageModelOf(model_);
    if (!language_model_ && (update.specialize < 1 || (update.text.empty() && update.lm.empty()))) {
      Fail(ErrorKind::kUnsupported,
           "{} does not keep an n-gram model apart from its graph; give a whole new one, with `specialize`=1 and `lm` "
           "or `text`",
           name);
    }
  }

  void ReadInputs() {
    if (!update_.text.empty()) {
      ForEachTextLine(update_.text,
                      [&](const auto& fields) { text_.utterances.push_back({.words = data::Transcript::Of(fields)}); });
    }
    if (!update_.lm.empty()) given_lm_ = lang::ReadArpa(update_.lm);
    const std::array data{&text_};
    const Spelling spelling(model_.lexicon, data, true);
    wanted_ = CountWords(data);
    if (!update_.remove.empty()) ReadRemovals(spelling);
    if (!update_.words.empty()) ReadWords(spelling);
    if (!given_lm_) return;
    given_lm_ = lang::Renamed(*given_lm_, [&](const std::string& word) {
      return lang::IsReservedWord(ToLower(word)) ? ToLower(word) : spelling.Of(word);
    });
    for (const auto& [id, word] : given_lm_->words.symbols()) wanted_[word];
  }

  void Pronounce() {
    std::erase_if(wanted_, [&](const auto& entry) {
      return lang::IsReservedWord(entry.first) || (removed_.contains(entry.first) && !listed_.contains(entry.first));
    });
    if (model_.settings.letters) {
      const std::set<std::string> missing = Unpronounced();
      for (const std::string& word : missing) guesses_.entries.push_back({word, Spell(word)});
      std::erase_if(guesses_.entries, [](const lang::Pronunciation& entry) { return entry.phones.empty(); });
      UsePhonesOfModel(model_, true, false, guesses_.entries);
    } else {
      constexpr size_t kMostGuesses = 3;  // So that a doubtful word is still recognised.
      guesses_ = GuessMissingWords(model_.lexicon, wanted_, kMostGuesses);
    }
    model_.lexicon.insert(model_.lexicon.end(), guesses_.entries.begin(), guesses_.entries.end());
    const std::set<std::string> missing = Unpronounced();
    for (const std::string& word : missing) {
      if (!listed_.contains(word)) continue;
      Fail("{}: the pronunciation of '{}' cannot be guessed; put its phones after it, as in the model's lexicon",
           update_.words, Printable(word));
    }
    if (!missing.empty())
      Warn("Left out {} whose pronunciations cannot be guessed; give those with `words`: {}",
           FormatCount(std::ssize(missing), "word"), SomeOf(missing));
  }

  void MakeGraph() {
    const lang::Lang lang = lang::MakeModelLang(model_.lexicon, model_.phones, model_.model.transitions.topology());
    const auto restrict = [&](lang::NgramModel ngrams) { return lang::WithinWords(std::move(ngrams), lang.words); };
    if (language_model_) language_model_->Change(restrict);
    std::optional<lang::NgramModel> added = given_lm_ ? std::optional(restrict(*given_lm_)) : std::nullopt;
    if (!text_.utterances.empty()) added = added ? lang::Mixed(*added, ModelOfText(lang), 0.5) : ModelOfText(lang);
    if (added && update_.specialize == 1) {
      language_model_ = {std::move(*added)};
    } else if (added) {
      MixInto(*language_model_, *added, update_.specialize);
    }

    // As likely as a common word, since it has no n-grams to help it. A long list does not crowd out the others.
    const float probability = std::min(5e-4F, 0.1F / static_cast<float>(std::max<size_t>(listed_.size(), 1)));
    std::map<std::string, float> unigrams;
    const float uniform = 1 / static_cast<float>(lang.pronunciations.size());
    for (const std::string& word : listed_) unigrams[word] = std::max(probability, uniform);
    if (!unigrams.empty())
      language_model_->Change([&](const lang::NgramModel& ngrams) { return lang::WithUnigrams(ngrams, unigrams); });
    model_.phones = lang.phones;
    recognizer::MakeGraph(lang, std::move(*language_model_), model_.published && NeedsLookAhead(model_), model_);
  }

  void Write(const std::string& destination) const {
    io::FolderUpdate update(destination);
    update.WriteText(kSignature, "nnet3-update-graph wrote this folder, and may replace its files.\n");
    update.Remove("guesses.txt");
    if (!guesses_.entries.empty() && !model_.settings.letters) {
      update.WriteText("guesses.txt",
                       guesses_.ToText(";;; nnet3-update-graph guessed these pronunciations from the lexicon's.\n"));
      Log("Guessed the pronunciations of {}, which {}/guesses.txt lists; about {:.0f}% of such phones are wrong",
          FormatCount(guesses_.num_words, "word"), destination, 100 * guesses_.phone_error);
    }
    recognizer::WriteModelFolder(update, model_);
    update.Commit();
  }

  static constexpr std::string_view kSignature = "doppio-update";

 private:
  void ReadRemovals(const Spelling& spelling) {
    ForEachTextLine(update_.remove, [&](const auto& fields) {
      if (fields.size() > 1) Fail("expected one word, found '{} {}'", Printable(fields[0]), Printable(fields[1]));
      removed_.insert(spelling.Of(std::string(fields[0])));
    });
    std::set<std::string> absent = removed_;
    std::erase_if(model_.lexicon, [&](const lang::Pronunciation& entry) {
      absent.erase(entry.word);
      return removed_.contains(entry.word);
    });
    if (model_.lexicon.empty()) Fail("{} has all the words of {}", update_.remove, name_);
    if (!absent.empty()) Warn("{} has words that {} lacks anyway: {}", update_.remove, name_, SomeOf(absent));
  }

  void ReadWords(const Spelling& spelling) {
    lang::Lexicon given;
    ForEachTextLine(update_.words, [&](const auto& fields) {
      if (fields[0].starts_with(";;;")) return;
      const lang::Pronunciation entry{spelling.Of(std::string(lang::WithoutVariantNumber(fields[0]))),
                                      {fields.begin() + 1, fields.end()}};
      lang::CheckPronunciation(entry.phones.empty() ? lang::Pronunciation{entry.word, {"any"}} : entry);
      listed_.insert(entry.word);
      wanted_[entry.word];
      if (!entry.phones.empty()) given.push_back(entry);
    });
    if (const LeftOut left_out = UsePhonesOfModel(model_, model_.settings.letters, false, given); left_out.count > 0) {
      std::vector<std::string> names;
      for (const auto& [phone, forms] : lang::ModelPhones(model_.phones, model_.model.transitions.topology()).forms)
        names.push_back(phone);
      Fail("{}: the model lacks the phone {}. A line has one word, and then any of these: {}", update_.words,
           left_out.example, Join(names, " "));
    }
    model_.lexicon.insert(model_.lexicon.end(), given.begin(), given.end());
  }

  std::set<std::string> Unpronounced() const {
    std::set<std::string> missing;
    for (const auto& [word, count] : wanted_) missing.insert(word);
    for (const lang::Pronunciation& entry : model_.lexicon) missing.erase(entry.word);
    return missing;
  }

  lang::NgramModel ModelOfText(const lang::Lang& lang) const {
    lang::NgramEstimator estimator(3);
    bool any = false;
    for (const data::Utterance& utterance : text_.utterances) {
      std::vector<std::string> sentence = utterance.words->ToList();
      std::erase_if(sentence, [&](const auto& word) { return lang::IsReservedWord(word) || !lang.words.Find(word); });
      if (!sentence.empty()) estimator.AddSentence(sentence);
      any |= !sentence.empty();
    }
    if (!any) Fail("{} has no word that the model can say", update_.text);
    return std::move(estimator).Estimate();
  }

  const GraphUpdate& update_;
  std::string name_;
  recognizer::WholeModel model_;
  std::optional<recognizer::LanguageModel> language_model_;
  data::DataDir text_;
  std::optional<lang::NgramModel> given_lm_;
  std::set<std::string> removed_;
  std::set<std::string> listed_;
  WordCounts wanted_;  // All words that need pronunciations.
  Guesses guesses_;
};

}  // namespace

void UpdateGraph(const GraphUpdate& update, const std::string& model, const std::string& destination) {
  if (update.words.empty() && update.remove.empty() && update.text.empty() && update.lm.empty())
    Fail(ErrorKind::kBadSetting, "there is nothing to change; give `words`, `text`, `lm` or `remove`");
  recognizer::CheckDestination(destination, GraphUpdater::kSignature, "result of nnet3-update-graph");
  GraphUpdater updater(update, model);
  updater.ReadInputs();
  updater.Pronounce();
  updater.MakeGraph();
  updater.Write(destination);
}

}  // namespace doppio::fit
