// Settings as the lines of config files. An option that has Kaldi's default is left out.
#pragma once

#include <string>

#include "recognizer/folder/model-parts.h"

namespace doppio::recognizer {

// Those of the search, the chunks and the endpoints, which Vosk's model.conf takes.
std::string DecodingOptionsText(const StreamSettings& settings);

std::string OptionsText(const decoder::SilenceWeightOptions& options);
std::string OptionsText(const feat::OnlineCmvnOptions& options);

// With the paths of the extractor's files: the two configs in one folder, and the others in another.
std::string OptionsText(const feat::ExtractorOptions& options, const std::string& configs, const std::string& files);

}  // namespace doppio::recognizer
