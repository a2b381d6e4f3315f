#include "fit/data/language.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "base/unicode.h"
#include "fit/data/model-phones.h"
#include "fit/data/spelling.h"
#include "lang/model-lang.h"
#include "lang/transcripts.h"

namespace doppio::fit {
namespace {

std::string OovWord(const std::string& chosen, const lang::Lexicon& lexicon, bool published = false) {
  if (!chosen.empty()) return chosen;
  const auto found = std::find_if(lexicon.begin(), lexicon.end(), [&](const lang::Pronunciation& entry) {
    return ToLower(entry.word) == "<unk>" || (published && entry.word == "[unk]");
  });
  return found == lexicon.end() ? "" : found->word;
}

}  // namespace

Language::Language(const FitOptions& options, bool exact, bool guess, const InitialModel* initial,
                   std::span<data::DataDir* const> data, Console& console)
    : options_(options), exact_(exact), oov_(options.oov) {
  if (!options.lm.empty()) given_lm_ = lang::ReadArpa(options.lm, exact);
  if (!options.lexicon.empty()) {
    lexicon_ = lang::ReadLexicon(options.lexicon, {MatchesPattern(options.lexicon, "*lexiconp.txt") ||
                                                       MatchesPattern(options.lexicon, "*lexiconp.txt.gz"),
                                                   exact});
  } else if (initial != nullptr) {
    lexicon_ = initial->lexicon;
    if (lexicon_.empty()) {
      Fail("{} has no lexicon.txt{}; give the model's lexicon with `lexicon`", options.init,
           initial->published ? ", and its graph does not show where words end" : "");
    }
  }
  letters_ = options.lexicon.empty() && (initial == nullptr || initial->settings.letters);
  if (!exact) Respell(data, initial != nullptr && (initial->published || initial->IsPreserved()));
  counts_ = CountWords(data);
  if (letters_) SpellWords();
  if (!letters_ && guess) guesses_ = GuessMissingWords(lexicon_, counts_);
  lexicon_.insert(lexicon_.end(), guesses_.entries.begin(), guesses_.entries.end());
  if (lexicon_.empty()) Fail("{}/text has no words", data[0]->path);
  const auto uses = [&](std::string_view phone) {
    return std::any_of(lexicon_.begin(), lexicon_.end(), [&](const auto& entry) { return entry.phones[0] == phone; });
  };
  if (initial != nullptr) {
    AdoptPhones(*initial, console);
  } else {
    lang_ = lang::MakeLang(
        lexicon_, {.silence_phone = uses("sil") && !uses("SIL") ? "sil" : "SIL", .oov = OovWord(oov_, lexicon_)});
  }
  fewest_phones_.resize(lang_.words.NextId());
  for (const auto& [word, alternatives] : lang_.pronunciations)
    fewest_phones_[word] = static_cast<int32_t>(ShortestPhones({&word, 1}).size());
}

void Language::Respell(std::span<data::DataDir* const> data, bool by_lexicon) {
  const Spelling spelling(lexicon_, data, by_lexicon);
  if (!oov_.empty()) oov_ = spelling.Of(oov_);
  if (!given_lm_) return;
  given_lm_ = lang::Renamed(*given_lm_, [&](const std::string& word) {
    return lang::IsReservedWord(ToLower(word)) ? ToLower(word) : spelling.Of(word);
  });
}

// Words of a given language model join those of the transcripts, if training will see all their letters.
void Language::SpellWords() {
  std::map<std::string, std::vector<std::string>> words;
  for (const lang::Pronunciation& entry : lexicon_) words.emplace(entry.word, entry.phones);
  for (const auto& [word, count] : counts_) words[word];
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

void Language::AdoptPhones(const InitialModel& initial, Console& console) {
  const auto [count, example] = UsePhonesOfModel(initial, letters_, exact_, lexicon_);
  if (lexicon_.empty()) Fail("every pronunciation has a phone that {} lacks, such as {}", options_.init, example);
  if (count > 0)
    console.Say("Note:      left out {} pronunciations with phones that the model lacks, such as {}", count, example);
  lang_ = lang::MakeModelLang(lexicon_, initial.phones, initial.model.transitions.topology(),
                              OovWord(oov_, lexicon_, initial.published));
}

std::vector<int32_t> Language::WordIds(const data::Transcript& text) const {
  const std::vector<std::string> transcript = text.ToList();
  for (const std::string& word : transcript) {
    if (lang::IsReservedWord(word)) Fail("its transcript has '{}', which is reserved; remove such marks", word);
  }
  if (transcript.empty() && !exact_) Fail("its transcript has no words; `exact_text` would train on it as silence");
  lang::MappedTranscript mapped = lang::MapTranscript(
      transcript, [&](const std::string& word) { return lang_.words.Find(word); }, lang_.oov);
  if (!mapped.missing.empty() && !lang_.oov) Fail("{}", lang::DescribeMissingWords(mapped.missing));
  return {mapped.ids.begin(), mapped.ids.end()};  // Without spare room, since all are kept.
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

int32_t Language::FewestPhones(std::span<const int32_t> words) const {
  int32_t count = 0;
  for (const int32_t word : words) count += fewest_phones_[word];
  return std::max(count, 1);
}

std::string Language::Describe() const {
  return fmt::format(
      "{} words {}", FormatCount(std::ssize(lang_.pronunciations)),
      fmt::format(fmt::runtime(letters_ ? "spelt with {} letters" : "of {} phones"), lang_.phone_sets.size() - 1));
}

std::string Language::Advice() const {
  int64_t total = 0;
  int64_t missing = 0;
  for (const auto& [word, count] : counts_) {
    total += count;
    missing += lang_.words.Find(word) ? 0 : count;
  }
  if (50 * missing <= total) return "";
  return FormatMessage(
      "{:.0f}% of the transcripts' words are not in the lexicon; add them, or leave `lexicon` out to spell words with "
      "letters",
      100.0 * static_cast<double>(missing) / static_cast<double>(total));
}

}  // namespace doppio::fit
