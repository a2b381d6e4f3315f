// The subfolder rescore/, which is the same in our folders and in Vosk's.
#pragma once

#include <memory>
#include <string>

#include "io/folder-update.h"
#include "recognizer/folder/model-parts.h"

namespace doppio::recognizer {

// From the graph's grammar to the whole model, whose words the table must have.
std::shared_ptr<const Rescorer> MakeRescorer(Fst grammar, const lang::NgramModel& whole,
                                             const wfst::SymbolTable& words);

// With the lattice beam that it needs. It may be null.
void AdoptRescorer(std::shared_ptr<const Rescorer> rescorer, ModelParts& model);

std::shared_ptr<const Rescorer> ReadRescorer(const std::string& folder);

// For null, it removes the files.
void WriteRescorer(io::FolderUpdate& folder, const Rescorer* rescorer);

}  // namespace doppio::recognizer
