// Model folders of every kind. docs/transcribing.md lists their files.
#pragma once

#include <string>

#include "recognizer/folder/model-parts.h"

namespace doppio::recognizer {

// Whether it is laid out as Vosk's or as one of Kaldi's for online decoding.
bool IsPublishedFolder(const std::string& folder);

// Whether HCLG.fst or HCLr.fst is in the folder, or in one of its subfolders.
bool HasGraph(const std::string& folder);

// Ours, Vosk's in either layout, or one from Kaldi's prepare_online_decoding.sh. `graph` names a folder with another
// graph for it, or is empty.
ModelParts ReadAnyFolder(const std::string& folder, const std::string& graph = "");

}  // namespace doppio::recognizer
