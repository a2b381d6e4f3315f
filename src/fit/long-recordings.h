// Cuts the recordings that are over `max_duration`, with a small model that is made for that and then removed.
#pragma once

#include <span>
#include <string>

#include "fit/data/corpus.h"

namespace doppio::fit {

// The model is that of `init`, or else is trained on the corpus's shorter utterances. It is made inside `folder`.
Cuts CutLongRecordings(const FitOptions& options, std::span<const std::string> corpora, const std::string& folder,
                       const Corpus& corpus, const feat::FrontEnd& front_end, Console& console);

}  // namespace doppio::fit
