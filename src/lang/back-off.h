// The arithmetic of back-off models.
#pragma once

#include <span>

#include "lang/arpa.h"

namespace doppio::lang {

// Of the last word, after the others.
double ProbabilityOf(const NgramModel& model, std::span<const int32_t> ngram);

// The number of the n-gram that is n-gram i without its last word, or SequenceNumbering::kAbsent.
int32_t HistoryOf(const NgramModel& model, int32_t i);

// Makes the probabilities after each history add up to 1. The weights must be 0, and every history be listed.
void SetBackOffs(NgramModel& model);

}  // namespace doppio::lang
