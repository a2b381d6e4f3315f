#pragma once

#include <cstdint>
#include <string>

#include "nnet3/component/config-line.h"
#include "nnet3/graph/descriptor.h"

namespace doppio::nnet3 {

struct Node {
  enum class Kind { kInput, kComponent, kDimRange, kOutput };

  Kind kind = Kind::kInput;
  std::string name;
  std::string location;  // The line that defined it, for messages.
  Descriptor input;      // For a dim-range node, the name of its source.
  std::string component_name;
  int32_t dim_offset = 0;
  bool quadratic = false;  // An output's objective, if it is not linear.

  // Known for all kinds once the network is linked.
  int32_t dim = 0;
  int32_t component = -1;
};

// From an input-node, component-node, dim-range-node or output-node line.
Node ParseNode(const ConfigLine& line);

// The config line. `details` go where nnet3-info shows the dimensions.
std::string ToString(const Node& node, std::string_view details = "");

}  // namespace doppio::nnet3
