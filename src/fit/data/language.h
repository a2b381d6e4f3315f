// The words of a model: their pronunciations, and the language model over them.
#pragma once

#include <optional>
#include <span>
#include <string>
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
  Language(const FitOptions& options, bool exact, bool guess, const recognizer::TrainableParts* initial,
           std::span<data::DataDir* const> data, Console& console);

  const lang::Lexicon& lexicon() const { return lexicon_; }
  const lang::Lang& lang() const { return lang_; }
  const Guesses& guesses() const { return guesses_; }
  bool letters() const { return letters_; }

  // It is an Error if there are none, or if a word has no pronunciation and nothing stands in for it.
  std::vector<int32_t> WordIds(std::span<const std::string> transcript) const;

  // The fewest phones that say these words; silence if there are none.
  std::vector<int32_t> ShortestPhones(std::span<const int32_t> words) const;

  // G, from --lm or else from these transcripts. Call it once.
  Fst MakeGrammar(std::span<const std::vector<int32_t>* const> transcripts, Console& console);

  // Whether the grammar has words of the transcripts that --lm lacks.
  bool extends_lm() const { return extends_lm_; }

  // A line for the user, once the grammar is made.
  const std::string& description() const { return description_; }

  // What to do about a corpus that has many words without pronunciations, or "".
  std::string AdviceOn(std::span<const data::Utterance> utterances) const;

 private:
  void Respell(std::span<data::DataDir* const> data);
  void SpellWords(std::span<data::DataDir* const> data);
  void ExtendWith(std::span<const std::vector<int32_t>* const> transcripts, lang::NgramModel& model, Console& console);
  void AdoptPhones(const recognizer::TrainableParts& initial, Console& console);

  const FitOptions& options_;
  bool exact_;
  std::string oov_;
  bool letters_ = false;
  bool extends_lm_ = false;
  lang::Lexicon lexicon_;
  Guesses guesses_;
  lang::Lang lang_;
  std::optional<lang::NgramModel> given_lm_;
  std::string description_;
};

}  // namespace doppio::fit
