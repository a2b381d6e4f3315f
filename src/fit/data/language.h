// The words of a model: their spellings and pronunciations.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "data/data-dir.h"
#include "fit/data/guesses.h"
#include "fit/setup/console.h"
#include "fit/setup/initial-model.h"
#include "fit/setup/options.h"
#include "lang/arpa.h"
#include "lang/lang.h"

namespace doppio::fit {

class Language {
 public:
  // With an initial model, the phones keep its numbers. The utterances give the words if there is no lexicon.
  // Unless the text is `exact`, their transcripts are rewritten as in Spelling. With `guess`, the lexicon gets their
  // words too, where it can teach how they sound.
  Language(const FitOptions& options, bool exact, bool guess, const InitialModel* initial,
           std::span<data::DataDir* const> data, Console& console);

  const lang::Lexicon& lexicon() const { return lexicon_; }
  const lang::Lang& lang() const { return lang_; }
  const Guesses& guesses() const { return guesses_; }
  bool letters() const { return letters_; }

  // It is an Error if there are none, or if a word has no pronunciation and nothing stands in for it.
  std::vector<int32_t> WordIds(const data::Transcript& text) const;

  // The fewest phones that say these words; silence if there are none.
  std::vector<int32_t> ShortestPhones(std::span<const int32_t> words) const;
  int32_t FewestPhones(std::span<const int32_t> words) const;

  // That of --lm, with its words spelt as here. Call it once.
  std::optional<lang::NgramModel> TakeGivenModel() { return std::exchange(given_lm_, std::nullopt); }

  // For the user.
  std::string Describe() const;

  // What to do about a corpus that has many words without pronunciations, or "".
  std::string Advice() const;

 private:
  void Respell(std::span<data::DataDir* const> data, bool by_lexicon);
  void SpellWords();
  void AdoptPhones(const InitialModel& initial, Console& console);

  const FitOptions& options_;
  bool exact_;
  std::string oov_;
  bool letters_ = false;
  lang::Lexicon lexicon_;
  WordCounts counts_;
  Guesses guesses_;
  lang::Lang lang_;
  std::vector<int32_t> fewest_phones_;  // By word.
  std::optional<lang::NgramModel> given_lm_;
};

}  // namespace doppio::fit
