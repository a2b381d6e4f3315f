// A model folder in the forms that other programs load.
#pragma once

#include <string>

namespace doppio {

// A folder for Vosk's Model class.
void ExportVosk(const std::string& model_folder, const std::string& destination);

// `model` is a model folder, or the file of any feed-forward network. The subsampling factor is the folder's, or 1 for
// a file, unless it is given.
void ExportOnnx(const std::string& model, int32_t frame_subsampling_factor, const std::string& destination);

}  // namespace doppio
