#include "fit/data/language.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "base/utf8.h"
#include "lang/graph/grammar.h"
#include "lang/ngram-estimator.h"
#include "lang/transcripts.h"
#include "lang/word-positions.h"
#include "wfst/structure.h"

namespace doppio::fit {
namespace {

std::string OovWord(const FitOptions& options, const lang::Lexicon& lexicon) {
  if (!options.oov.empty()) return options.oov;
  const auto found = std::find_if(lexicon.begin(), lexicon.end(), [](const lang::Pronunciation& entry) {
    return entry.word == "<unk>" || entry.word == "<UNK>";
  });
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

}  // namespace

std::vector<std::string> Spell(std::string_view word) {
  const bool tag = (word.starts_with('<') && word.ends_with('>')) || (word.starts_with('[') && word.ends_with(']'));
  if (tag) return {ToLower(word)};
  std::vector<std::string> letters;
  while (!word.empty()) {
    const size_t length = std::max<size_t>(CharacterLength(word), 1);
    letters.push_back(word[0] == '#' ? "hash" : ToLower(word.substr(0, length)));  // Symbol tables reserve '#'.
    word.remove_prefix(length);
  }
  return letters;
}

Language::Language(const FitOptions& options, const recognizer::TrainableParts* initial,
                   std::span<const data::DataDir* const> data, Console& console)
    : options_(options) {
  if (!options.lm.empty()) given_lm_ = lang::ReadArpa(options.lm);
  if (!options.lexicon.empty()) {
    lexicon_ = lang::ReadLexicon(options.lexicon, /*with_probabilities=*/options.lexicon.ends_with("lexiconp.txt"));
  } else if (initial != nullptr) {
    lexicon_ = recognizer::ReadLexiconOfModel(options.init, initial->settings.letters);
  }
  letters_ = options.lexicon.empty() && (initial == nullptr || initial->settings.letters);
  if (letters_) SpellWords(data);
  if (lexicon_.empty()) Fail("{}/text has no words", data[0]->path);
  if (initial != nullptr) {
    AdoptPhones(*initial, console);
    return;
  }
  const auto uses = [&](std::string_view phone) {
    return std::any_of(lexicon_.begin(), lexicon_.end(), [&](const auto& entry) { return entry.phones[0] == phone; });
  };
  lang_ = lang::MakeLang(
      lexicon_, {.silence_phone = uses("sil") && !uses("SIL") ? "sil" : "SIL", .oov = OovWord(options, lexicon_)});
}

// Words of a given language model join those of the transcripts, if training will see all their letters.
void Language::SpellWords(std::span<const data::DataDir* const> data) {
  std::set<std::string> words;
  for (const lang::Pronunciation& entry : lexicon_) words.insert(entry.word);
  for (const data::DataDir* dir : data) {
    for (const data::Utterance& utterance : dir->utterances) {
      if (utterance.words) words.insert(utterance.words->begin(), utterance.words->end());
    }
  }
  std::set<std::string> alphabet;
  for (const std::string& word : words) {
    for (std::string& letter : Spell(word)) alphabet.insert(std::move(letter));
  }
  const auto is_known = [&](const std::string& letter) { return alphabet.contains(letter); };
  for (int32_t id = 0; given_lm_ && id < given_lm_->words.NextId(); ++id) {
    if (!given_lm_->words.symbols().contains(id)) continue;
    const std::vector<std::string> letters = Spell(given_lm_->words.Symbol(id));
    if (std::all_of(letters.begin(), letters.end(), is_known)) words.insert(given_lm_->words.Symbol(id));
  }
  lexicon_.clear();
  for (const std::string& word : words) {
    if (!lang::IsReservedWord(ToLower(word))) lexicon_.push_back({word, Spell(word)});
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
  lang_options.oov = OovWord(options_, lexicon_);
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
  lang::MappedTranscript mapped = lang::MapTranscript(transcript, lang_.words, lang_.oov);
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

Fst Language::MakeGrammar(std::span<const std::vector<int32_t>* const> transcripts, Console& console) {
  lang::NgramModel model;
  if (given_lm_) {
    std::vector<std::string> missing;
    model = Restricted(*given_lm_, lang_.words, missing);
    const auto is_in_model = [&](const lang::Pronunciation& entry) {
      return ToLower(entry.word) != "<unk>" && model.words.Find(entry.word);
    };
    if (!missing.empty() && std::none_of(lexicon_.begin(), lexicon_.end(), is_in_model)) {
      Fail("{}: none of its words, such as '{}', is in the lexicon; is the case the same?", options_.lm,
           Printable(missing.back()));
    }
    if (!missing.empty()) {
      console.Say("Note:      {} words of {}, such as '{}', have no pronunciation and cannot be recognised",
                  missing.size(), options_.lm, Printable(missing.back()));
    }
    given_lm_.reset();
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
  std::set<std::string> folded;
  for (const lang::Pronunciation& entry : lexicon_) folded.insert(ToLower(entry.word));
  int64_t total = 0;
  int64_t missing = 0;
  int64_t other_case = 0;
  for (const data::Utterance& utterance : utterances) {
    for (size_t i = 0; utterance.words && i < utterance.words->size(); ++i, ++total) {
      if (lang_.words.Find((*utterance.words)[i])) continue;
      ++missing;
      other_case += folded.contains(ToLower((*utterance.words)[i])) ? 1 : 0;
    }
  }
  if (50 * missing <= total) return "";
  return fmt::format("{:.0f}% of the transcripts' words are not in the lexicon{}",
                     100.0 * static_cast<double>(missing) / static_cast<double>(total),
                     2 * other_case > missing
                         ? ", mostly because their case differs"
                         : FormatMessage("; add them, or leave `lexicon` out to spell words with letters"));
}

}  // namespace doppio::fit
