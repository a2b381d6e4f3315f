// The choice of validation utterances. It depends only on the ids and the speakers.
#pragma once

#include <vector>

#include "fit/data/corpus.h"

namespace doppio::fit {

// One in 30, and at most 300. A run that may fall back on its initial model has more at stake, so it takes one in 10 of
// a small corpus.
int64_t UsualValidCount(int64_t utterances, bool may_fall_back);

// Takes `count` of the items out. With `by_speaker` it takes whole speakers up to that count, if at least two fit and
// make up half of it.
std::vector<Item> HoldOut(int64_t count, bool by_speaker, std::vector<Item>& items);

}  // namespace doppio::fit
