#pragma once

#include <string>

#include "recognizer/folder/model-parts.h"

namespace doppio::recognizer {

// For Vosk's Model class. `name` is the model's, for messages.
void WriteVoskFolder(ModelParts folder, const std::string& name, const std::string& destination);

}  // namespace doppio::recognizer
