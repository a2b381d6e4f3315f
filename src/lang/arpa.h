// Back-off n-gram language models, and their ARPA files.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "io/writer.h"
#include "wfst/numbering.h"
#include "wfst/symbol-table.h"

namespace doppio::lang {

// P(w | h) is the probability of the n-gram "h w" if that is listed, and else back_off(h) P(w | h less its first word).
struct NgramModel {
  struct Weights {  // Logarithms to base 10.
    float probability = 0;
    float back_off = 0;
  };

  int32_t order = 0;
  wfst::SymbolTable words;         // The model's own numbering.
  wfst::SequenceNumbering ngrams;  // The shorter ones come first.
  std::vector<Weights> weights;    // One for each n-gram.

  // The same n-gram twice is an Error.
  void Add(std::span<const int32_t> ngram, Weights value);
};

NgramModel ReadArpa(const std::string& rxfilename);
void WriteArpa(ByteSink& sink, const NgramModel& model);

}  // namespace doppio::lang
