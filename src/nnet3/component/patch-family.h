// The base of convolutions and block transforms: each block of the output is an affine function of a patch of the
// input.
#pragma once

#include <vector>

#include "cudamatrix/patches.h"
#include "nnet3/component/parameter-random.h"
#include "nnet3/component/updatable-component.h"

namespace doppio::nnet3 {

struct PatchRecord {
  LearningOptions learning;
  Matrix weights;
  Vector bias;

  // For initialization.
  float param_stddev = -1;
  float bias_mean = 0;
  float bias_stddev = 0;

  void DeclareDeviations(Fields& f);
  void Draw(int64_t rows, int64_t cols, ParameterRandom& random);
  void ExpectSize(int64_t rows, int64_t cols) const;
};

class PatchFamily : public UpdatableComponent {
 public:
  struct Geometry {
    int32_t input_dim = 0;  // At one time offset.
    int32_t block_dim = 0;  // Of the output.
    std::vector<Patch> patches;
  };

  PatchFamily(const PatchRecord& record, Geometry geometry);

  int32_t InputDim() const override { return geometry_.input_dim; }
  int32_t OutputDim() const override { return geometry_.block_dim * static_cast<int32_t>(geometry_.patches.size()); }
  Traits traits() const override { return {.spliced = true}; }

  std::any NewMemo(const Batch& batch, Arena& arena) const override;
  void Forward(const Batch& batch, Spliced in, CuSubMatrix out, std::any& memo) const override;
  void Backward(const Batch& batch, const BackpropViews& views, std::any& memo) const override;

  // Natural gradient, if a type has any, takes the rows of the gradient [W b] as its samples. A second preconditioner
  // takes its columns.
  void AddGradient(std::span<const ComponentUse> uses, Gradient& gradient, Arena& scratch) const override;

 protected:
  void StoreIn(PatchRecord& record) const;
  std::string DescribeState() const override;
  std::string DescribeParameters(std::string_view weights_name, std::string_view bias_name) const;
  Shape weight_shape() const { return weight_shape_; }
  int32_t NumPatches() const { return static_cast<int32_t>(geometry_.patches.size()); }

 private:
  ConstCuSubMatrix weights() const { return {parameters().data(), weight_shape_}; }
  ConstCuSubVector bias() const { return parameters().subspan(weight_shape_.size()); }

  Geometry geometry_;
  Shape weight_shape_;
};

// The product of two sizes, which must be a valid dimension.
int32_t CheckedDim(std::string_view what, int64_t a, int64_t b);

// A number far beyond real use is an Error.
std::vector<Patch> EmptyPatches(int32_t count);

}  // namespace doppio::nnet3
