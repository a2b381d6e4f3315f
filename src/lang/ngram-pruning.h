// Makes a back-off model smaller, by relative entropy.
#pragma once

#include <cstdint>

#include "lang/arpa.h"

namespace doppio::lang {

// The n-grams of two words or more.
int64_t CountLongNgrams(const NgramModel& model);

// Keeps every unigram, and at most `most` longer n-grams: those whose loss would change the model most. They keep their
// probabilities, and the back-off weights are set anew.
NgramModel Pruned(const NgramModel& model, int64_t most);

}  // namespace doppio::lang
