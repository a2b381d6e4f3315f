#include "nnet3/component/per-element.h"

#include <initializer_list>

#include "base/error.h"
#include "cudamatrix/elementwise.h"
#include "cudamatrix/per-element.h"
#include "io/file.h"
#include "nnet3/component/row-terms.h"
#include "nnet3/component/summary.h"

namespace doppio {
namespace {

// Whether a config line names a file of values. If not, it must give `dim`; if so, none of the keys for random values.
bool NamesFile(const Fields& f, std::string_view file_key, std::initializer_list<std::string_view> random_keys = {}) {
  if (f.Given(file_key) == f.Given("dim")) Fail("give either 'dim' or '{}'", file_key);
  for (const std::string_view key : random_keys) {
    if (f.Given(file_key) && f.Given(key)) Fail("'{}' has no effect beside '{}'; remove one of them", key, file_key);
  }
  return f.Given(file_key);
}

const Vector& NotEmpty(const Vector& values) {
  if (values.empty()) Fail("its vector is empty");
  return values;
}

Vector ScalesThenOffsets(const ScaleAndOffsetComponent::Record& record) {
  Vector both = NotEmpty(record.scales);
  if (record.offsets.size() != both.size() || record.dim % both.size() != 0) {
    Fail("there are {} scales and {} offsets; they must be equally many, and divide dim={}", both.size(),
         record.offsets.size(), record.dim);
  }
  both.insert(both.end(), record.offsets.begin(), record.offsets.end());
  return both;
}

void ScaleColumns(ConstCuSubVector scales, ConstCuSubMatrix in, CuSubMatrix out) {
  Multiply(in, Repeated(scales, in.shape()), out);
}

}  // namespace

void ElementwiseProductComponent::Record::Declare(Fields& f) {
  f.Add(input_dim, "input-dim", "<InputDim>", "Input dimension").Required().Dimension();
  f.Add(output_dim, "output-dim", "<OutputDim>", "Width of the blocks").Required().Divides(input_dim);
}

ElementwiseProductComponent::ElementwiseProductComponent(const Record& record) : settings_(record) {
  if (record.input_dim == record.output_dim) {
    Fail("input-dim={} must be at least twice output-dim={}", record.input_dim, record.output_dim);
  }
}

void ElementwiseProductComponent::Propagate(const Batch& /*batch*/, ConstCuSubMatrix in, CuSubMatrix out,
                                            Memo& /*memo*/) const {
  const int32_t width = out.cols();
  ConstCuSubMatrix product = in.Cols(0, width);
  for (int32_t col = width; col < in.cols(); col += width, product = out) Multiply(product, in.Cols(col, width), out);
}

void ElementwiseProductComponent::Backprop(const Batch& /*batch*/, const BackpropViews& views,
                                           const Memo& /*memo*/) const {
  const int32_t width = OutputDim();
  for (int32_t own = 0; own < InputDim(); own += width) {
    ConstCuSubMatrix product = views.out_deriv;
    for (int32_t other = 0; other < InputDim(); other += width) {
      if (other == own) continue;
      Multiply(product, views.in.Cols(other, width), views.in_deriv.Cols(own, width));
      product = views.in_deriv.Cols(own, width);
    }
  }
}

void NaturalGradientPerElementScaleComponent::Record::Declare(Fields& f) {
  learning.Declare(f);
  f.Key(file, "scales", "File of initial scales");
  f.Key(dim, "dim", "Input and output dimension").Dimension();
  f.Key(param_mean, "param-mean", "Mean of the initial scales");
  f.Key(param_stddev, "param-stddev", "Deviation of the initial scales").AtLeast(0);
  f.Stored(scales, "<Params>");
  f.Stored(learning.is_gradient, "<IsGradient>").Late();
  f.Add(natural.rank, "rank", "<Rank>", "Rank of natural gradient").Positive();
  f.Add(natural.update_period, "update-period", "<UpdatePeriod>", "Minibatches between its updates").Positive();
  f.Add(natural.num_samples_history, "num-samples-history", "<NumSamplesHistory>", "Rows that it remembers").Positive();
  f.Add(natural.alpha, "alpha", "<Alpha>", "Its smoothing").AtLeast(0);
  f.Obsolete<float>("<MaxChangePerMinibatch>");
}

void NaturalGradientPerElementScaleComponent::Record::Initialize(const Fields& f, ParameterRandom& random) {
  scales = NamesFile(f, "scales", {"param-mean", "param-stddev"})
               ? ReadObject<Vector>(file)
               : random.GaussianVector(dim, param_mean, param_stddev);
}

NaturalGradientPerElementScaleComponent::NaturalGradientPerElementScaleComponent(const Record& record)
    : ComponentType(record.learning, NotEmpty(record.scales)), natural_(record.natural) {}

std::string NaturalGradientPerElementScaleComponent::DescribeState() const {
  return fmt::format(", dim={}", InputDim()) + DescribeVector("scales", Download(parameters()));
}

void NaturalGradientPerElementScaleComponent::Propagate(const Batch& /*batch*/, ConstCuSubMatrix in, CuSubMatrix out,
                                                        Memo& /*memo*/) const {
  ScaleColumns(parameters(), in, out);
}

void NaturalGradientPerElementScaleComponent::Backprop(const Batch& /*batch*/, const BackpropViews& views,
                                                       const Memo& /*memo*/) const {
  ScaleColumns(parameters(), views.out_deriv, views.in_deriv);
}

std::vector<Preconditioner> NaturalGradientPerElementScaleComponent::MakePreconditioners() const {
  if (learning().is_gradient) return {};
  return {Preconditioner(InputDim(), natural_)};
}

void NaturalGradientPerElementScaleComponent::AddGradient(std::span<const ComponentUse> uses, Gradient& gradient,
                                                          Arena& scratch) const {
  RowTerms terms;
  for (const ComponentUse& use : uses) terms.AddProduct(use.in[0], use.out_deriv, use.mask, scratch);
  terms.AddSumTo(gradient, 0, gradient.sum, scratch);
}

void ScaleAndOffsetComponent::Record::Declare(Fields& f) {
  learning.Declare(f);
  f.Add(dim, "dim", "<Dim>", "Input and output dimension").Required().Dimension();
  f.Key(block_dim, "block-dim", "Width of the blocks that share parameters").DefaultsTo(dim).Divides(dim);
  f.Stored(scales, "<Scales>");
  f.Stored(offsets, "<Offsets>");
  f.Add(use_natural_gradient, "use-natural-gradient", "<UseNaturalGradient>", "Precondition the gradient");
  f.Add(rank, "rank", "<Rank>", "Rank of natural gradient").Positive();
}

void ScaleAndOffsetComponent::Record::Initialize(const Fields& /*f*/, ParameterRandom& /*random*/) {
  scales.assign(block_dim, 1);
  offsets.assign(block_dim, 0);
}

ScaleAndOffsetComponent::ScaleAndOffsetComponent(const Record& record)
    : ComponentType(record.learning, ScalesThenOffsets(record)),
      dim_(record.dim),
      block_dim_(static_cast<int32_t>(record.scales.size())),
      use_natural_gradient_(record.use_natural_gradient),
      rank_(record.rank) {}

ScaleAndOffsetComponent::Record ScaleAndOffsetComponent::ToRecord() const {
  return {learning(), dim_, Download(scales()), Download(offsets()), use_natural_gradient_, rank_};
}

std::string ScaleAndOffsetComponent::DescribeState() const {
  return fmt::format(", block-dim={}", block_dim_) + DescribeVector("scales", Download(scales())) +
         DescribeVector("offsets", Download(offsets()));
}

void ScaleAndOffsetComponent::Propagate(const Batch& /*batch*/, ConstCuSubMatrix in, CuSubMatrix out,
                                        Memo& /*memo*/) const {
  constexpr float kLeastScale = 1e-4F;
  for (int32_t col = 0; col < dim_; col += block_dim_) {
    ScaleAndOffset(scales(), kLeastScale, offsets(), in.Cols(col, block_dim_), out.Cols(col, block_dim_));
  }
}

void ScaleAndOffsetComponent::Backprop(const Batch& /*batch*/, const BackpropViews& views, const Memo& /*memo*/) const {
  for (int32_t col = 0; col < dim_; col += block_dim_) {
    ScaleColumns(scales(), views.out_deriv.Cols(col, block_dim_), views.in_deriv.Cols(col, block_dim_));
  }
}

std::vector<Preconditioner> ScaleAndOffsetComponent::MakePreconditioners() const {
  if (!use_natural_gradient_ || learning().is_gradient) return {};
  const NaturalGradientOptions options{.rank = rank_, .update_period = 1};
  return {Preconditioner(block_dim_, options), Preconditioner(block_dim_, options)};
}

void ScaleAndOffsetComponent::AddGradient(std::span<const ComponentUse> uses, Gradient& gradient,
                                          Arena& scratch) const {
  RowTerms of_scales;
  RowTerms of_offsets;
  for (const ComponentUse& use : uses) {
    for (int32_t col = 0; col < dim_; col += block_dim_) {
      of_scales.AddProduct(use.in[0].Cols(col, block_dim_), use.out_deriv.Cols(col, block_dim_), use.mask, scratch);
      of_offsets.Add(use.out_deriv.Cols(col, block_dim_), use.mask);
    }
  }
  of_scales.AddSumTo(gradient, 0, gradient.sum.first(block_dim_), scratch);
  of_offsets.AddSumTo(gradient, 1, gradient.sum.last(block_dim_), scratch);
}

FixedVectorComponent::FixedVectorComponent(const Vector& values) : values_(NotEmpty(values)) {}

bool FixedVectorComponent::IsFinite() const { return AllFinite(AsRow(values())); }

std::string FixedVectorComponent::DescribeState() const {
  return fmt::format(", dim={}", InputDim()) + DescribeVector("values", Download(values()));
}

void FixedScaleComponent::Record::Declare(Fields& f) {
  f.Key(file, "scales", "File of scales");
  f.Key(dim, "dim", "Input and output dimension").Dimension();
  f.Key(scale, "scale", "The scale of every element; by default they are random");
  f.Stored(scales, "<Scales>");
}

void FixedScaleComponent::Record::Initialize(const Fields& f, ParameterRandom& random) {
  if (NamesFile(f, "scales", {"scale"})) {
    scales = ReadObject<Vector>(file);
  } else {
    scales = f.Given("scale") ? Vector(dim, scale) : random.GaussianVector(dim, 0, 1);
  }
}

void FixedScaleComponent::Propagate(const Batch& /*batch*/, ConstCuSubMatrix in, CuSubMatrix out,
                                    Memo& /*memo*/) const {
  ScaleColumns(values(), in, out);
}

void FixedScaleComponent::Backprop(const Batch& /*batch*/, const BackpropViews& views, const Memo& /*memo*/) const {
  ScaleColumns(values(), views.out_deriv, views.in_deriv);
}

void FixedBiasComponent::Record::Declare(Fields& f) {
  f.Key(file, "bias", "File of offsets");
  f.Key(dim, "dim", "Input and output dimension, for random offsets").Dimension();
  f.Stored(bias, "<Bias>");
}

void FixedBiasComponent::Record::Initialize(const Fields& f, ParameterRandom& random) {
  bias = NamesFile(f, "bias") ? ReadObject<Vector>(file) : random.GaussianVector(dim, 0, 1);
}

void FixedBiasComponent::Propagate(const Batch& /*batch*/, ConstCuSubMatrix in, CuSubMatrix out, Memo& /*memo*/) const {
  Copy(in, out);
  AddScaled(1, Repeated(values(), out.shape()), out);
}

void FixedBiasComponent::Backprop(const Batch& /*batch*/, const BackpropViews& views, const Memo& /*memo*/) const {
  Copy(views.out_deriv, views.in_deriv);
}

}  // namespace doppio
