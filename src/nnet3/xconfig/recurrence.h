// What LSTM and GRU layers have in common.
#pragma once

#include <string>
#include <string_view>

#include "nnet3/xconfig/layer.h"

namespace doppio::nnet3 {

// The keys that all recurrent layers share, and their lines. A `part` is a name without the layer's before it.
struct Recurrence {
  Recurrence(Layer& recurrent_layer, bool projected);

  std::string Name(std::string_view part) const;
  std::string Past(std::string_view part) const;  // As a descriptor.

  // The keys of a trained component: those under `options_key`, or else the defaults, and the layer's weight decay.
  std::string Options(std::string_view options_key, std::string_view defaults) const;

  // Components.
  void AddAffine(std::string_view part, int32_t from, int32_t to, std::string_view default_options) const;
  void AddPeephole(std::string_view part, const std::string& keys) const;
  void AddSquashing(std::string_view part, std::string_view type, int32_t dim) const;
  void AddProduct(std::string_view part, int32_t dim) const;
  void AddTruncation(std::string_view part, int32_t dim) const;

  // Nodes. Both return the full name.
  std::string AddNode(std::string_view node, std::string_view component, const std::string& input, int32_t dim) const;
  std::string AddRange(std::string_view node, std::string_view source, int32_t offset, int32_t dim) const;

  Layer& layer;
  int32_t cell;
  int32_t delay;
  int32_t recurrent;       // The dimension that is fed back.
  int32_t projection = 0;  // The dimension of the output, if it is projected.
  bool dropout = false;
  std::string truncation;
  std::string l2;
};

}  // namespace doppio::nnet3
