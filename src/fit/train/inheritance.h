// What a resumed run takes from its beginning, where the user has left the choice to Doppio. Another processor or a
// later release might choose otherwise, and the run would then be neither the one that began nor a fresh one.
#pragma once

#include <optional>
#include <string>

#include "base/context.h"
#include "fit/train/network.h"
#include "fit/train/run-folder.h"

namespace doppio::fit {

// Each function also records its result in the folder. Without an earlier run, that is all it does.
class Inheritance {
 public:
  explicit Inheritance(RunFolder& folder);

  // Sets those that were given neither then nor now.
  void Settle(FitOptions& options);

  void Settle(const FitOptions& options, Recipe& recipe);

  // Whether words that the lexicon lacks get pronunciations, which earlier releases did not give them.
  bool Guesses() { return Adopts("missing words", "guessed", "left out"); }

  // Whether whole speakers may be held out, where earlier releases took single utterances.
  bool HoldsOutSpeakers() { return Adopts("the validation utterances", "by speaker", "at random"); }

  // Whether the run knows its language model by the digest of the whole of G, as earlier releases did.
  bool DigestsGrammar() { return !Adopts("the digest of the language model", "of n-grams", "of G"); }

  // What the current context's device is to compute in.
  Precision SettlePrecision(const FitOptions& options, Console& console);

  // Whether anything came out otherwise than in a fresh run.
  bool mattered() const { return mattered_; }

 private:
  std::optional<std::string> Earlier(const std::string& name) const;

  // Whether the run goes the present way, which it does unless it began in another.
  bool Adopts(const std::string& name, const std::string& present, const std::string& former);

  template <typename T>
  void Settle(const std::string& name, bool chosen, T& value);

  RunFolder& folder_;
  RunSettings earlier_;
  bool mattered_ = false;
};

}  // namespace doppio::fit
