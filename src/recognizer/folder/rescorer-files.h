// The subfolder rescore/, which is the same in our folders and in Vosk's.
#pragma once

#include <memory>
#include <string>

#include "io/folder-update.h"
#include "recognizer/folder/model-parts.h"

namespace doppio::recognizer {

// Wider than otherwise, since the second model can only choose among the paths that the search has kept.
inline constexpr float kRescoringLatticeBeam = 6;

std::shared_ptr<const Rescorer> ReadRescorer(const std::string& folder);

// For null, it removes the files.
void WriteRescorer(io::FolderUpdate& folder, const Rescorer* rescorer);

}  // namespace doppio::recognizer
