#pragma once

#include <utility>
#include <vector>

#include "nnet3/component/component-type.h"
#include "nnet3/component/patch-family.h"

namespace doppio::nnet3 {

// Rows are height-major, with the filters of one height together. For the sorted offsets (dt_k, dh_k),
//   y(t)[h] = b + sum over k of W_k x(t + dt_k)[h * height_subsample + dh_k].
// Heights outside the input are zeros, and so are missing frames whose offset is not required.
class TimeHeightConvolutionComponent final : public ComponentType<TimeHeightConvolutionComponent, PatchFamily> {
 public:
  static constexpr std::string_view kType = "TimeHeightConvolutionComponent";
  struct Offsets final : CustomValue {
    std::vector<std::pair<int32_t, int32_t>> pairs;  // (time, height)

    void ReadFrom(Reader& in) override { pairs = in.ReadPairList(); }
    void WriteTo(Writer& out) const override { out.WritePairList(pairs); }
    std::vector<int32_t> Times() const;
  };
  struct Record : PatchRecord {
    int32_t filters_in = 0;
    int32_t filters_out = 0;
    int32_t height_in = 0;
    int32_t height_out = 0;
    int32_t height_subsample = 1;
    Offsets offsets;
    std::vector<int32_t> required_times;
    float max_memory_mb = 200;
    bool use_natural_gradient = true;
    float minibatches_history = 4;
    NaturalGradientOptions in{.update_period = 1};
    NaturalGradientOptions out{.update_period = 1};

    // For initialization.
    std::string offsets_text;
    std::string required_text;
    std::vector<int32_t> time_offsets;
    std::vector<int32_t> height_offsets;
    bool init_unit = false;

    void Declare(Fields& f);
    void Initialize(const Fields& f, ParameterRandom& random);
  };

  explicit TimeHeightConvolutionComponent(Record record);
  Record ToRecord() const;

  InputPattern Pattern() const override;
  std::vector<Preconditioner> MakePreconditioners() const override;

 protected:
  std::string DescribeState() const override;

 private:
  Record settings_;
};

// A convolution within one row, which is an X x Y x Z array. A filter spans all of z, and there is no padding.
class ConvolutionComponent final : public ComponentType<ConvolutionComponent, PatchFamily> {
 public:
  static constexpr std::string_view kType = "ConvolutionComponent";
  struct Record : PatchRecord {
    struct Axis {
      int32_t dim = 0;
      int32_t filter = 0;
      int32_t step = 0;
    };

    Axis x;
    Axis y;
    int32_t z_dim = 0;
    int32_t z_fastest = 1;  // Otherwise y is.

    // For initialization.
    std::string order = "zyx";
    std::string matrix_file;
    int32_t filters = 0;

    void Declare(Fields& f);
    void Initialize(const Fields& f, ParameterRandom& random);
  };

  explicit ConvolutionComponent(Record record);
  Record ToRecord() const;

 protected:
  std::string DescribeState() const override;

 private:
  Record settings_;
};

}  // namespace doppio::nnet3
