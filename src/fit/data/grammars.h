// The language model of a run, from the transcripts, or from --lm or the initial model with those mixed in, in the
// sizes that its uses can afford. Each is made when it is first needed.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/digest.h"
#include "fit/data/corpus.h"
#include "recognizer/folder/make-graph.h"

namespace doppio::fit {

// `specialize` is as in the options.
void MixInto(recognizer::LanguageModel& model, const lang::NgramModel& added, float specialize);

class Grammars {
 public:
  // All arguments must outlive this.
  Grammars(const FitOptions& options, Language& language, const Corpus& corpus, const InitialModel* initial,
           Console& console);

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

  // Whether the graph is the initial model's, or has its language model.
  bool inherits() const { return keeps_graph_ || inherited_; }

  // Each gives the model a graph for its tree and its word penalty: one for the searches during training, or the final
  // one. A graph that it has from the first is kept if it will do.
  void GiveSmallGraph(recognizer::WholeModel& model);
  void GiveFinalGraph(recognizer::WholeModel& model);

  // Once validation is over, the transcripts that were held out for it are mixed in with the others.
  void MixInHeldOut(recognizer::WholeModel& model);

 private:
  void Inherit();
  bool Mixes() const { return options_.num_epochs != 0 && initial_->specialize > 0; }
  void AdaptInherited(std::span<const Item> held_out);
  void AdoptGiven(const lang::NgramModel& given);
  void AddWordsOfTranscripts();
  std::vector<std::string> KnownWordsOf(const Item& item) const;
  lang::NgramModel ModelOfTranscripts(std::span<const Item> held_out) const;
  double WeightOfTranscripts() const;
  bool MixTranscriptsIntoGiven();
  lang::NgramModel Estimate(size_t most_utterances) const;
  int64_t MostInGraph() const;
  Fst GrammarOf(const lang::NgramModel& model, int64_t most) const;

  const FitOptions& options_;
  const Language& language_;
  const Corpus& corpus_;
  const InitialModel* initial_;
  Console& console_;
  bool keeps_graph_ = false;
  std::optional<recognizer::LanguageModel> inherited_;
  std::optional<lang::NgramModel> given_;
  int64_t words_of_given_ = 0;  // Before any are added.
  double share_not_given_ = 0;  // Of the transcripts' words.
  bool extends_lm_ = false;
  std::optional<Fst> small_;
};

}  // namespace doppio::fit
