// The language model of a run, from --lm or else from the transcripts, in the sizes that its uses can afford. Each is
// made when it is first needed.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/digest.h"
#include "fit/data/corpus.h"
#include "recognizer/folder/model-parts.h"

namespace doppio::fit {

class Grammars {
 public:
  // All arguments must outlive this.
  Grammars(const FitOptions& options, Language& language, const Corpus& corpus, Console& console);

  // For the user.
  std::string Describe() const;

  // Whether it has words of the transcripts that --lm lacks.
  bool extends_lm() const { return extends_lm_; }

  // Of the n-grams of --lm. Without that, the transcripts and the options settle everything.
  Digest DigestOfGiven() const;

  // G with every n-gram.
  Fst Whole() const;

  // For the searches during training, and for sampling sentences.
  const Fst& Small();

  struct Final {
    std::optional<Fst> grammar;                            // Nothing if it is the small one.
    std::shared_ptr<const recognizer::Rescorer> rescorer;  // With every n-gram, if the grammar is pruned.
  };
  Final MakeFinal() const;

 private:
  void AdoptGiven(const lang::NgramModel& given, Console& console);
  void AddWordsOfTranscripts(Console& console);
  lang::NgramModel Estimate(size_t most_utterances) const;
  int64_t MostInGraph() const;
  Fst GrammarOf(const lang::NgramModel& model, int64_t most) const;

  const FitOptions& options_;
  const Language& language_;
  const Corpus& corpus_;
  std::optional<lang::NgramModel> given_;
  bool extends_lm_ = false;
  std::optional<Fst> small_;
};

}  // namespace doppio::fit
