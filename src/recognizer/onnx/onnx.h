#pragma once

#include <optional>
#include <string>

#include "recognizer/folder/model-parts.h"

namespace doppio::recognizer {

// A feed-forward network as the bytes of an ONNX file. The settings of its folder, if it has one, go into the metadata.
std::string ToOnnx(Nnet nnet, int32_t frame_subsampling_factor, const std::optional<ModelSettings>& settings);

}  // namespace doppio::recognizer
