// Back-off n-gram language models, and their ARPA files.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/function-ref.h"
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

// Gives each word the name that `rename` returns, and drops it with its n-grams for an empty one. Of n-grams that
// become one, the likeliest stays.
NgramModel Renamed(const NgramModel& model, FunctionRef<std::string(const std::string&)> rename);

// The file may be gzipped. Unless `exact`, words are put in normal form.
NgramModel ReadArpa(const std::string& rxfilename, bool exact = false);
void WriteArpa(ByteSink& sink, const NgramModel& model);

}  // namespace doppio::lang
