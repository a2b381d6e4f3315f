// Running small networks from tests.
#pragma once

#include <string>
#include <string_view>

#include "nnet3/model/raw-model.h"
#include "nnet3/plan/executor.h"

namespace doppio::testing {

// "component ..." and "component-node ..." lines of one name. `type` is without the suffix, and is followed by its
// keys.
std::string Layer(std::string_view name, std::string_view type, std::string_view input);

// input -> c -> output
Nnet OneComponent(std::string_view type, int32_t input_dim, int32_t seed = 0);

// The parameters of all trainable components, one after another.
Vector Parameters(const Nnet& nnet);
Vector ParameterChange(const Nnet& before, const Nnet& after);

std::string Serialized(const Nnet& nnet, bool binary = true);
Nnet Deserialized(std::string bytes);

// Matrices have time-major rows.
struct PassResult {
  Matrix output;
  Matrix input_deriv;
  Vector gradient;  // Plain, and in the order of Parameters().
};

// A forward pass from `input` to `output`, and a backward pass if there is an output derivative.
PassResult RunPasses(const Nnet& nnet, nnet3::Request request, const Matrix& input, const Matrix& output_deriv = {},
                     nnet3::Pass pass = {}, std::span<const nnet3::SequenceEnd> ends = {});

// Both at t = 0 ... frames - 1.
nnet3::Request SameFrames(int32_t frames);

// A TDNN-F whose layers have these time strides, for 20-dimensional input. `nonlinearity` and `norm` are types with
// keys.
struct TdnnfShape {
  std::vector<int32_t> strides{1, 1, 0, 3};
  int32_t dim = 64;
  int32_t bottleneck = 16;
  int32_t classes = 30;
  std::string nonlinearity = "RectifiedLinear";
  std::string norm = "BatchNorm";
  std::string trained_keys = "l2-regularize=0.01 max-change=0.75 learning-rate=0.002";
  std::string linear_keys;
  std::string front;  // A component on the input, if not empty.
  std::string dropout;

  int32_t Context() const;
  std::string Config() const;

  // An archive of merged examples with outputs at every third frame.
  void WriteMinibatches(const std::string& path, int32_t count, int32_t sequences, int32_t outputs) const;
};

}  // namespace doppio::testing
