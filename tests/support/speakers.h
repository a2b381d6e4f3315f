#pragma once

#include <string>

#include "support/workspace.h"

namespace doppio::testing {

// A random x-vector model for audio at 8 kHz, in the form of Vosk's. Its vectors have 6 numbers.
void WriteSpeakerModel(const Workspace& work, const std::string& folder);

}  // namespace doppio::testing
