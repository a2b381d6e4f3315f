// The choice of validation utterances. It depends only on the ids and the speakers.
#pragma once

#include <vector>

#include "fit/data/corpus.h"

namespace doppio::fit {

// Takes `wanted` of the items out, or for -1 one in 30 and at most 300. With -1 and `by_speaker`, it takes whole
// speakers up to that count, if at least two fit and make up half of it.
std::vector<Item> HoldOut(int32_t wanted, bool by_speaker, std::vector<Item>& items);

}  // namespace doppio::fit
