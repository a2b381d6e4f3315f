// Estimates a small language model by interpolated Kneser-Ney smoothing. Nothing is pruned, and all counts are held in
// memory, so it suits transcripts rather than large text collections.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lang/arpa.h"

namespace doppio::lang {

class NgramEstimator {
 public:
  explicit NgramEstimator(int32_t order);

  // Gives a word some probability even if no sentence has it.
  void AddWord(std::string_view word);

  // The sentence comes without <s> and </s>.
  void AddSentence(std::span<const std::string> sentence);

  NgramModel Estimate() &&;

 private:
  struct Counts {
    void Add(std::span<const int32_t> ngram, int64_t count);

    wfst::SequenceNumbering ngrams;
    std::vector<int64_t> values;
  };

  static void AddOrder(const Counts& counts, NgramModel& model);

  int32_t order_;
  wfst::SymbolTable words_;

  // For each length less 1, the n-grams of the highest order, and the shorter ones that begin a sentence.
  std::vector<Counts> counts_;
};

}  // namespace doppio::lang
