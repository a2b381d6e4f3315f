// The settings of a folder in which one of Kaldi's recipes has trained a chain model.
#pragma once

#include <string>

#include "recognizer/folder/model-parts.h"

namespace doppio::recognizer {

// The file of feature options that it has, or "".
std::string FindKaldiFeatureConfig(const std::string& folder);

void ReadKaldiNormalization(const std::string& folder, feat::FeatureSettings& features);

// It leaves the factor alone if the folder gives none.
void ReadKaldiSubsampling(const std::string& folder, ModelSettings& settings);

}  // namespace doppio::recognizer
