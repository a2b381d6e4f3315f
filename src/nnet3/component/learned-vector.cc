#include "nnet3/component/learned-vector.h"

#include "base/error.h"
#include "cudamatrix/elementwise.h"
#include "cudamatrix/per-element.h"
#include "io/file.h"
#include "io/script.h"
#include "nnet3/component/row-terms.h"
#include "nnet3/component/summary.h"
#include "nnet3/component/values.h"

namespace doppio {
namespace {

Vector ScalesThenOffsets(const ScaleAndOffsetComponent::Record& record) {
  const size_t count = nnet3::NotEmpty(record.scales).size();
  if (record.offsets.size() != count || record.dim % count != 0) {
    Fail("there are {} scales and {} offsets; they must be equally many, and divide dim={}", count,
         record.offsets.size(), record.dim);
  }
  return nnet3::Concatenated(record.scales, record.offsets);
}

}  // namespace

void VectorRecord::DeclareSources(Fields& f) {
  learning.Declare(f);
  f.Key(file, "vector", "File of initial values");
  f.Key(mean, "param-mean", "Without a file, the mean of the initial values");
  f.Key(stddev, "param-stddev", "And their deviation").AtLeast(0);
}

void VectorRecord::LoadOrDraw(const Fields& f, std::string_view file_key, int32_t size, ParameterRandom& random) {
  if (!f.Given(file_key) && !f.Given("dim")) Fail("give 'dim' or '{}'", file_key);
  if (f.Given(file_key) && (f.Given("param-mean") || f.Given("param-stddev"))) {
    Fail("'param-mean' and 'param-stddev' have no effect beside '{}'; remove them", file_key);
  }
  io::CheckCommandIsAllowed(file);
  values = f.Given(file_key) ? ReadObject<Vector>(file) : random.GaussianVector(size, mean, stddev);
}

LearnedScaleFamily::LearnedScaleFamily(const VectorRecord& record)
    : ComponentWithMemo(record.learning, nnet3::NotEmpty(record.values)) {}

std::string LearnedScaleFamily::DescribeState() const {
  const Vector scales = Download(parameters());
  return nnet3::DescribeRange("scales", scales) + nnet3::DescribeVector("scales", scales);
}

void LearnedScaleFamily::Propagate(const Batch& /*batch*/, ConstCuSubMatrix in, CuSubMatrix out, Memo& /*memo*/) const {
  ScaleColumns(parameters(), in, out);
}

void LearnedScaleFamily::Backprop(const Batch& /*batch*/, const BackpropViews& views, const Memo& /*memo*/) const {
  ScaleColumns(parameters(), views.out_deriv, views.in_deriv);
}

void LearnedScaleFamily::AddGradient(std::span<const ComponentUse> uses, Gradient& gradient, Arena& scratch) const {
  nnet3::RowTerms terms;
  for (const ComponentUse& use : uses) terms.AddProduct(use.in[0], use.out_deriv, use.mask, scratch);
  terms.AddSumTo(gradient, 0, gradient.sum, scratch);
}

void PerElementScaleComponent::Record::Declare(Fields& f) {
  mean = 1;
  DeclareSources(f);
  f.Key(dim, "dim", "Input and output dimension").Dimension();
  f.Stored(values, "<Params>");
}

void PerElementScaleComponent::Record::Initialize(const Fields& f, ParameterRandom& random) {
  LoadOrDraw(f, "vector", dim, random);
  if (f.Given("dim") && std::ssize(values) != dim) Fail("{} has {} values, but dim={}", file, values.size(), dim);
}

void NaturalGradientPerElementScaleComponent::Record::Declare(Fields& f) {
  mean = 1;
  learning.Declare(f);
  f.Key(file, "scales", "File of initial scales");
  f.Key(dim, "dim", "Input and output dimension").Dimension();
  f.Key(mean, "param-mean", "Mean of the initial scales");
  f.Key(stddev, "param-stddev", "Deviation of the initial scales").AtLeast(0);
  f.Stored(values, "<Params>");
  f.Stored(learning.is_gradient, "<IsGradient>").Late();
  f.Add(natural.rank, "rank", "<Rank>", "Rank of natural gradient").Positive();
  f.Add(natural.update_period, "update-period", "<UpdatePeriod>", "Minibatches between its updates").Positive();
  f.Add(natural.num_samples_history, "num-samples-history", "<NumSamplesHistory>", "Rows that it remembers").Positive();
  f.Add(natural.alpha, "alpha", "<Alpha>", "Its smoothing").AtLeast(0);
  f.Obsolete<float>("<MaxChangePerMinibatch>");
}

void NaturalGradientPerElementScaleComponent::Record::Initialize(const Fields& f, ParameterRandom& random) {
  if (f.Given("scales") && f.Given("dim")) Fail("give either 'dim' or 'scales'");
  LoadOrDraw(f, "scales", dim, random);
}

std::vector<Preconditioner> NaturalGradientPerElementScaleComponent::MakePreconditioners() const {
  if (learning().is_gradient) return {};
  return {Preconditioner(InputDim(), natural_)};
}

void PerElementOffsetComponent::Record::Declare(Fields& f) {
  DeclareSources(f);
  f.Stored(values, "<Offsets>");
  f.Add(dim, "dim", "<Dim>", "Input and output dimension").Dimension().Late();
  f.Key(block_dim, "block-dim", "Width of the blocks that share offsets").DefaultsTo(dim).Divides(dim);
  f.Add(use_natural_gradient, "use-natural-gradient", "<UseNaturalGradient>", "Precondition the gradient").Late();
}

void PerElementOffsetComponent::Record::Initialize(const Fields& f, ParameterRandom& random) {
  LoadOrDraw(f, "vector", block_dim, random);
  if (f.Given("block-dim") && std::ssize(values) != block_dim) {
    Fail("{} has {} values, but block-dim={}", file, values.size(), block_dim);
  }
}

PerElementOffsetComponent::PerElementOffsetComponent(const Record& record)
    : ComponentType(record.learning, nnet3::NotEmpty(record.values)),
      dim_(record.dim > 0 ? record.dim : BlockDim()),
      use_natural_gradient_(record.use_natural_gradient) {
  if (dim_ % BlockDim() != 0) Fail("there are {} offsets, which must divide dim={}", BlockDim(), dim_);
}

std::string PerElementOffsetComponent::DescribeState() const {
  const Vector offsets = Download(parameters());
  return nnet3::DescribeRange("offsets", offsets) +
         fmt::format(", block-dim={}, use-natural-gradient={}", BlockDim(), use_natural_gradient_) +
         nnet3::DescribeVector("offsets", offsets);
}

void PerElementOffsetComponent::Propagate(const Batch& /*batch*/, ConstCuSubMatrix in, CuSubMatrix out,
                                          Memo& /*memo*/) const {
  Copy(in, out);
  for (int32_t col = 0; col < dim_; col += BlockDim()) {
    const CuSubMatrix block = out.Cols(col, BlockDim());
    AddScaled(1, Repeated(parameters(), block.shape()), block);
  }
}

void PerElementOffsetComponent::Backprop(const Batch& /*batch*/, const BackpropViews& views,
                                         const Memo& /*memo*/) const {
  Copy(views.out_deriv, views.in_deriv);
}

std::vector<Preconditioner> PerElementOffsetComponent::MakePreconditioners() const {
  if (!use_natural_gradient_ || learning().is_gradient) return {};
  return {Preconditioner(BlockDim(), {.rank = 20})};
}

void PerElementOffsetComponent::AddGradient(std::span<const ComponentUse> uses, Gradient& gradient,
                                            Arena& scratch) const {
  nnet3::RowTerms terms;
  for (const ComponentUse& use : uses) {
    for (int32_t col = 0; col < dim_; col += BlockDim()) terms.Add(use.out_deriv.Cols(col, BlockDim()), use.mask);
  }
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
  return (block_dim_ != dim_ ? fmt::format(", block-size={}", block_dim_) : "") +
         nnet3::DescribeVector("scales", Download(scales())) + nnet3::DescribeVector("offsets", Download(offsets()));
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
  nnet3::RowTerms of_scales;
  nnet3::RowTerms of_offsets;
  for (const ComponentUse& use : uses) {
    for (int32_t col = 0; col < dim_; col += block_dim_) {
      of_scales.AddProduct(use.in[0].Cols(col, block_dim_), use.out_deriv.Cols(col, block_dim_), use.mask, scratch);
      of_offsets.Add(use.out_deriv.Cols(col, block_dim_), use.mask);
    }
  }
  of_scales.AddSumTo(gradient, 0, gradient.sum.first(block_dim_), scratch);
  of_offsets.AddSumTo(gradient, 1, gradient.sum.last(block_dim_), scratch);
}

}  // namespace doppio
