#include "fit/data/language.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "base/unicode.h"
#include "fit/data/spelling.h"
#include "lang/graph/grammar.h"
#include "lang/ngram-estimator.h"
#include "lang/transcripts.h"
#include "lang/word-positions.h"
#include "wfst/structure.h"

namespace doppio::fit {
namespace {

std::string OovWord(const std::string& chosen, const lang::Lexicon& lexicon) {
  if (!chosen.empty()) return chosen;
  const auto found = std::find_if(lexicon.begin(), lexicon.end(),
                                  [](const lang::Pronunciation& entry) { return ToLower(entry.word) == "<unk>"; });
  return found == lexicon.end() ? "" : found->word;
}

void Relabel(const std::vector<int32_t>& new_id, Fst& lexicon) {
  for (Fst::State& state : lexicon.states) {
    for (Arc& arc : state.arcs) arc.ilabel = new_id[arc.ilabel];
  }
}

// Gives the phones the numbers that they have in this table, and new ones after those.
void RenumberPhones(wfst::SymbolTable phones, lang::Lang& lang) {
  std::vector<int32_t> new_id(lang.phones.NextId());
  for (const auto& [id, name] : lang.phones.symbols()) new_id[id] = id == kEpsilon ? kEpsilon : phones.Add(name);
  Relabel(new_id, lang.lexicon);
  Relabel(new_id, lang.disambiguated_lexicon);
  for (int32_t& symbol : lang.disambiguation) symbol = new_id[symbol];
  for (auto& [word, alternatives] : lang.pronunciations) {
    for (std::vector<int32_t>& pronunciation : alternatives) {
      for (int32_t& phone : pronunciation) phone = new_id[phone];
    }
  }
  lang.silence = new_id[lang.silence];
  lang.phones = std::move(phones);
}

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

// Each gets its share of the transcripts' words as its probability.
lang::NgramModel WithUnigrams(const lang::NgramModel& model, const std::map<std::string, int64_t>& counts,
                              int64_t total) {
  lang::NgramModel result{model.order, model.words};
  for (const auto& [word, count] : counts) {
    const int32_t id = result.words.Add(word);
    result.Add({&id, 1}, {std::log10(static_cast<float>(count) / static_cast<float>(total))});
  }
  for (int32_t i = 0; i < model.ngrams.size(); ++i) result.Add(model.ngrams[i], model.weights[i]);
  return result;
}

// The model's name for a phone or a letter that it has in another case or form, perhaps as a letter and its accents.
std::vector<std::string> InModelsForm(const std::string& phone, const std::map<std::string, std::string>& by_form,
                                      bool letters) {
  if (const auto found = by_form.find(letters ? FoldCase(phone) : NormalForm(phone)); found != by_form.end())
    return {found->second};
  return letters && !lang::IsTag(phone) && phone != "hash" ? Spell(Decomposed(phone), true) : std::vector{phone};
}

}  // namespace

Language::Language(const FitOptions& options, bool exact, bool guess, const recognizer::TrainableParts* initial,
                   std::span<data::DataDir* const> data, Console& console)
    : options_(options), exact_(exact), oov_(options.oov) {
  if (!options.lm.empty()) given_lm_ = lang::ReadArpa(options.lm, exact);
  if (!options.lexicon.empty()) {
    lexicon_ = lang::ReadLexicon(options.lexicon, {options.lexicon.ends_with("lexiconp.txt"), exact});
  } else if (initial != nullptr) {
    lexicon_ = recognizer::ReadLexiconOfModel(options.init, initial->settings.letters);
  }
  letters_ = options.lexicon.empty() && (initial == nullptr || initial->settings.letters);
  if (!exact) Respell(data);
  if (letters_) SpellWords(data);
  if (!letters_ && guess) guesses_ = GuessMissingWords(lexicon_, data);
  lexicon_.insert(lexicon_.end(), guesses_.entries.begin(), guesses_.entries.end());
  if (lexicon_.empty()) Fail("{}/text has no words", data[0]->path);
  if (initial != nullptr) {
    AdoptPhones(*initial, console);
    return;
  }
  const auto uses = [&](std::string_view phone) {
    return std::any_of(lexicon_.begin(), lexicon_.end(), [&](const auto& entry) { return entry.phones[0] == phone; });
  };
  lang_ = lang::MakeLang(
      lexicon_, {.silence_phone = uses("sil") && !uses("SIL") ? "sil" : "SIL", .oov = OovWord(oov_, lexicon_)});
}

void Language::Respell(std::span<data::DataDir* const> data) {
  const Spelling spelling(lexicon_, data);
  if (!oov_.empty()) oov_ = spelling.Of(oov_);
  if (!given_lm_) return;
  given_lm_ = lang::Renamed(*given_lm_, [&](const std::string& word) {
    return lang::IsReservedWord(ToLower(word)) ? ToLower(word) : spelling.Of(word);
  });
}

// Words of a given language model join those of the transcripts, if training will see all their letters.
void Language::SpellWords(std::span<data::DataDir* const> data) {
  std::map<std::string, std::vector<std::string>> words;
  for (const lang::Pronunciation& entry : lexicon_) words.emplace(entry.word, entry.phones);
  for (const data::DataDir* dir : data) {
    for (const data::Utterance& utterance : dir->utterances) {
      for (size_t i = 0; utterance.words && i < utterance.words->size(); ++i) words[(*utterance.words)[i]];
    }
  }
  std::set<std::string> alphabet;
  for (auto& [word, letters] : words) {
    if (letters.empty()) letters = Spell(word, exact_);
    alphabet.insert(letters.begin(), letters.end());
  }
  const auto is_known = [&](const std::string& letter) { return alphabet.contains(letter); };
  for (int32_t id = 0; given_lm_ && id < given_lm_->words.NextId(); ++id) {
    if (!given_lm_->words.symbols().contains(id)) continue;
    std::vector<std::string> letters = Spell(given_lm_->words.Symbol(id), exact_);
    if (std::all_of(letters.begin(), letters.end(), is_known))
      words.emplace(given_lm_->words.Symbol(id), std::move(letters));
  }
  lexicon_.clear();
  for (auto& [word, letters] : words) {
    if (!lang::IsReservedWord(ToLower(word)) && !letters.empty()) lexicon_.push_back({word, std::move(letters)});
  }
}

void Language::AdoptPhones(const recognizer::TrainableParts& initial, Console& console) {
  const wfst::SymbolTable& phones = initial.phones;
  const hmm::Topology& topology = initial.model.transitions.topology();
  lang::LangOptions lang_options{.silence_phone = phones.Symbol(topology.phones().front()),
                                 .position_dependent_phones = lang::HasWordPositions(phones)};
  std::map<std::string, std::vector<int32_t>> sets;
  for (const int32_t phone : topology.phones()) {
    const std::string& name = phones.Symbol(phone);
    sets[lang_options.position_dependent_phones ? std::string(lang::WithoutPosition(name)) : name].push_back(phone);
    if (ToLower(name) == "sil") lang_options.silence_phone = name;
  }

  std::map<std::string, std::string> by_form;
  for (const auto& [name, set] : sets) {
    if (name != lang_options.silence_phone) by_form.emplace(letters_ ? FoldCase(name) : NormalForm(name), name);
  }
  for (lang::Pronunciation& entry : lexicon_) {
    for (const std::string& phone : std::exchange(entry.phones, {})) {
      const auto names = sets.contains(phone) || exact_ ? std::vector{phone} : InModelsForm(phone, by_form, letters_);
      entry.phones.insert(entry.phones.end(), names.begin(), names.end());
    }
  }

  std::string example;
  const size_t left_out = std::erase_if(lexicon_, [&](const lang::Pronunciation& entry) {
    const auto unknown = std::find_if(entry.phones.begin(), entry.phones.end(),
                                      [&](const std::string& phone) { return !sets.contains(phone); });
    if (unknown == entry.phones.end()) return false;
    if (example.empty()) example = fmt::format("'{}' in '{}'", Printable(*unknown), Printable(entry.word));
    return true;
  });
  if (lexicon_.empty()) Fail("every pronunciation has a phone that {} lacks, such as {}", options_.init, example);
  if (left_out > 0) {
    console.Say("Note:      left out {} pronunciations with phones that the model lacks, such as {}", left_out,
                example);
  }
  lang_options.oov = OovWord(oov_, lexicon_);
  lang_ = lang::MakeLang(lexicon_, lang_options);

  RenumberPhones(phones, lang_);
  lang_.topology = topology;
  lang_.phone_sets.clear();
  for (auto& [name, set] : sets) lang_.phone_sets.push_back(std::move(set));
}

std::vector<int32_t> Language::WordIds(std::span<const std::string> transcript) const {
  for (const std::string& word : transcript) {
    if (lang::IsReservedWord(word)) Fail("its transcript has '{}', which is reserved; remove such marks", word);
  }
  if (transcript.empty() && !exact_) Fail("its transcript has no words; `exact_text` would train on it as silence");
  lang::MappedTranscript mapped = lang::MapTranscript(
      transcript, [&](const std::string& word) { return lang_.words.Find(word); }, lang_.oov);
  if (!mapped.missing.empty() && !lang_.oov) Fail("{}", lang::DescribeMissingWords(mapped.missing));
  return std::move(mapped.ids);
}

std::vector<int32_t> Language::ShortestPhones(std::span<const int32_t> words) const {
  if (words.empty()) return {lang_.silence};
  std::vector<int32_t> phones;
  for (const int32_t word : words) {
    const auto& alternatives = lang_.pronunciations.at(word);
    const auto& shortest = *std::min_element(alternatives.begin(), alternatives.end(),
                                             [](const auto& a, const auto& b) { return a.size() < b.size(); });
    phones.insert(phones.end(), shortest.begin(), shortest.end());
  }
  return phones;
}

void Language::ExtendWith(std::span<const std::vector<int32_t>* const> transcripts, lang::NgramModel& model,
                          Console& console) {
  std::map<std::string, int64_t> unlisted;
  int64_t total = 0;
  for (const std::vector<int32_t>* ids : transcripts) {
    total += std::ssize(*ids) + 1;
    for (const int32_t id : *ids) {
      const std::optional<int32_t> own = model.words.Find(lang_.words.Symbol(id));
      if (id != lang_.oov && (!own || model.ngrams.Find({&*own, 1}) == wfst::SequenceNumbering::kAbsent))
        ++unlisted[lang_.words.Symbol(id)];
    }
  }
  extends_lm_ = !unlisted.empty();
  if (!extends_lm_) return;
  model = WithUnigrams(model, unlisted, total);
  console.Say("Note:      added {} of the transcripts that {} lacks, such as '{}'",
              FormatCount(std::ssize(unlisted), "word"), options_.lm, Printable(unlisted.begin()->first));
}

Fst Language::MakeGrammar(std::span<const std::vector<int32_t>* const> transcripts, Console& console) {
  lang::NgramModel model;
  if (given_lm_) {
    std::vector<std::string> missing;
    model = Restricted(*given_lm_, lang_.words, missing);
    const auto is_in_model = [&](const lang::Pronunciation& entry) {
      return ToLower(entry.word) != "<unk>" && model.words.Find(entry.word);
    };
    if (!missing.empty() && std::none_of(lexicon_.begin(), lexicon_.end(), is_in_model)) {
      Fail("{}: none of its words, such as '{}', is in the lexicon", options_.lm, Printable(missing.back()));
    }
    if (!missing.empty()) {
      console.Say("Note:      {} words of {}, such as '{}', have no pronunciation and cannot be recognised",
                  missing.size(), options_.lm, Printable(missing.back()));
    }
    given_lm_.reset();
    ExtendWith(transcripts, model, console);
  } else {
    lang::NgramEstimator estimator(options_.lm_order);
    for (const lang::Pronunciation& entry : lexicon_) estimator.AddWord(entry.word);
    for (const std::vector<int32_t>* ids : transcripts) {
      std::vector<std::string> sentence;
      for (const int32_t id : *ids) sentence.push_back(lang_.words.Symbol(id));
      estimator.AddSentence(sentence);
    }
    model = estimator.Estimate();
  }
  description_ = fmt::format(
      "{} words {}; a {}-gram model from {}", FormatCount(std::ssize(lang_.pronunciations)),
      fmt::format(fmt::runtime(letters_ ? "spelt with {} letters" : "of {} phones"), lang_.phone_sets.size() - 1),
      model.order, options_.lm.empty() ? "the transcripts" : options_.lm);
  Fst grammar = WithContext(options_.lm.empty() ? "the language model" : options_.lm,
                            [&] { return lang::MakeGrammar(model, lang_.words); });
  wfst::SortArcs(grammar, Side::kInput);
  return grammar;
}

std::string Language::AdviceOn(std::span<const data::Utterance> utterances) const {
  int64_t total = 0;
  int64_t missing = 0;
  for (const data::Utterance& utterance : utterances) {
    for (size_t i = 0; utterance.words && i < utterance.words->size(); ++i, ++total)
      missing += lang_.words.Find((*utterance.words)[i]) ? 0 : 1;
  }
  if (50 * missing <= total) return "";
  return FormatMessage(
      "{:.0f}% of the transcripts' words are not in the lexicon; add them, or leave `lexicon` out to spell words with "
      "letters",
      100.0 * static_cast<double>(missing) / static_cast<double>(total));
}

}  // namespace doppio::fit
