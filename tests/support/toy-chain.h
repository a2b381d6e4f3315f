#pragma once

#include "support/workspace.h"

namespace doppio::testing {

// Made-up speech of three words, with 4 features and 8 pdfs, taken as far as "den.fst" and 64 flat-start examples in
// "cegs". One more utterance is too short. Returns what the last tool said.
CommandResult MakeToyChainExamples(const Workspace& work);

}  // namespace doppio::testing
