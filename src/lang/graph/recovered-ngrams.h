// The way back from G to its n-grams.
#pragma once

#include <optional>

#include "lang/arpa.h"
#include "wfst/arc-source.h"

namespace doppio::lang {

// The table has the output labels, and an arc without one backs off. Nothing if the graph is no back-off model, as a
// grammar that was written by hand is not.
std::optional<NgramModel> RecoverNgrams(const wfst::ArcSource& grammar, const wfst::SymbolTable& words);

}  // namespace doppio::lang
