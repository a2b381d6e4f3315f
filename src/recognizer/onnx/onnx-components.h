#pragma once

#include <string>

#include "nnet3/component/component.h"
#include "recognizer/onnx/onnx-graph.h"

namespace doppio::recognizer {

// Adds what a component in test mode computes. Both values are [batch, frames, columns], and the input has the frames
// of the component's pattern side by side. A type that cannot be exported is an Error.
std::string AddOnnxComponent(const Component& component, const std::string& input, OnnxGraph& graph);

}  // namespace doppio::recognizer
