#include "nnet3/component/learned-vector.h"

#include "base/error.h"
#include "cudamatrix/elementwise.h"
#include "cudamatrix/per-element.h"
#include "io/file.h"
#include "nnet3/component/row-terms.h"
#include "nnet3/component/summary.h"

namespace doppio {
namespace {

const Vector& ValuesOf(const VectorRecord& record) {
  if (record.values.empty()) Fail("its vector is empty");
  return record.values;
}

}  // namespace

void VectorRecord::DeclareSources(Fields& f) {
  learning.Declare(f);
  f.Key(file, "vector", "File of initial values");
  f.Key(mean, "param-mean", "Without a file, the mean of the initial values");
  f.Key(stddev, "param-stddev", "And their deviation").AtLeast(0);
}

void VectorRecord::LoadOrDraw(const Fields& f, int32_t size, ParameterRandom& random) {
  if (!f.Given("vector") && !f.Given("dim")) Fail("give 'dim' or 'vector'");
  if (f.Given("vector") && (f.Given("param-mean") || f.Given("param-stddev"))) {
    Fail("'param-mean' and 'param-stddev' have no effect beside 'vector'; remove them");
  }
  values = f.Given("vector") ? ReadObject<Vector>(file) : random.GaussianVector(size, mean, stddev);
}

void PerElementScaleComponent::Record::Declare(Fields& f) {
  mean = 1;
  DeclareSources(f);
  f.Key(dim, "dim", "Input and output dimension").Dimension();
  f.Stored(values, "<Params>");
}

void PerElementScaleComponent::Record::Initialize(const Fields& f, ParameterRandom& random) {
  LoadOrDraw(f, dim, random);
  if (f.Given("dim") && std::ssize(values) != dim) Fail("{} has {} values, but dim={}", file, values.size(), dim);
}

PerElementScaleComponent::PerElementScaleComponent(const Record& record)
    : ComponentType(record.learning, ValuesOf(record)) {}

std::string PerElementScaleComponent::DescribeState() const {
  return fmt::format(", dim={}", InputDim()) + DescribeVector("scales", Download(parameters()));
}

void PerElementScaleComponent::Propagate(const Batch& /*batch*/, ConstCuSubMatrix in, CuSubMatrix out,
                                         Memo& /*memo*/) const {
  Multiply(in, Repeated(parameters(), in.shape()), out);
}

void PerElementScaleComponent::Backprop(const Batch& /*batch*/, const BackpropViews& views,
                                        const Memo& /*memo*/) const {
  Multiply(views.out_deriv, Repeated(parameters(), views.out_deriv.shape()), views.in_deriv);
}

void PerElementScaleComponent::AddGradient(std::span<const ComponentUse> uses, Gradient& gradient,
                                           Arena& scratch) const {
  RowTerms terms;
  for (const ComponentUse& use : uses) terms.AddProduct(use.in[0], use.out_deriv, use.mask, scratch);
  terms.AddSumTo(gradient, 0, gradient.sum, scratch);
}

void PerElementOffsetComponent::Record::Declare(Fields& f) {
  DeclareSources(f);
  f.Stored(values, "<Offsets>");
  f.Add(dim, "dim", "<Dim>", "Input and output dimension").Dimension().Late();
  f.Key(block_dim, "block-dim", "Width of the blocks that share offsets").DefaultsTo(dim).Divides(dim);
  f.Add(use_natural_gradient, "use-natural-gradient", "<UseNaturalGradient>", "Precondition the gradient").Late();
}

void PerElementOffsetComponent::Record::Initialize(const Fields& f, ParameterRandom& random) {
  LoadOrDraw(f, block_dim, random);
}

PerElementOffsetComponent::PerElementOffsetComponent(const Record& record)
    : ComponentType(record.learning, ValuesOf(record)),
      dim_(record.dim > 0 ? record.dim : BlockDim()),
      use_natural_gradient_(record.use_natural_gradient) {
  if (dim_ % BlockDim() != 0) Fail("there are {} offsets, which must divide dim={}", BlockDim(), dim_);
}

std::string PerElementOffsetComponent::DescribeState() const {
  return fmt::format(", block-dim={}", BlockDim()) + DescribeVector("offsets", Download(parameters()));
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
  RowTerms terms;
  for (const ComponentUse& use : uses) {
    for (int32_t col = 0; col < dim_; col += BlockDim()) terms.Add(use.out_deriv.Cols(col, BlockDim()), use.mask);
  }
  terms.AddSumTo(gradient, 0, gradient.sum, scratch);
}

void ConstantFamily::Settings::DeclareOutput(Fields& f) {
  f.Key(dim, "output-dim", "Output dimension").Required().Dimension();
  f.Key(mean, "output-mean", "Mean of the initial values");
  f.Key(stddev, "output-stddev", "Deviation of the initial values").AtLeast(0);
  f.Stored(values, "<Output>");
  f.Add(is_updatable, "is-updatable", "<IsUpdatable>", "Otherwise it is not trained, scaled or averaged");
  f.Add(use_natural_gradient, "use-natural-gradient", "<UseNaturalGradient>", "Precondition the gradient");
}

void ConstantFamily::Settings::Initialize(const Fields& /*f*/, ParameterRandom& random) {
  values = random.GaussianVector(dim, mean, stddev);
}

ConstantFamily::ConstantFamily(const Settings& settings)
    : UpdatableComponent(settings.learning, settings.is_updatable ? ValuesOf(settings) : Vector()),
      settings_(settings),
      fixed_(settings.is_updatable ? Vector() : ValuesOf(settings)) {}

ConstantFamily::Settings ConstantFamily::CurrentSettings() const {
  Settings settings = settings_;
  settings.learning = learning();
  settings.values = Download(values());
  return settings;
}

std::string ConstantFamily::DescribeState() const {
  return fmt::format(", output-dim={}", OutputDim()) + DescribeVector("output", Download(values()));
}

bool ConstantFamily::IsFinite() const { return AllFinite(AsRow(values())); }

void ConstantFamily::Forward(const Batch& /*batch*/, Spliced /*in*/, CuSubMatrix out, std::any& /*memo*/) const {
  Copy(Repeated(values(), out.shape()), out);
}

void ConstantFamily::Backward(const Batch& /*batch*/, const BackpropViews& views, std::any& /*memo*/) const {
  Fill(0, views.in_deriv);
}

std::vector<Preconditioner> ConstantFamily::MakePreconditioners() const {
  if (!settings_.use_natural_gradient || learning().is_gradient) return {};
  return {Preconditioner(OutputDim(), {.rank = 40, .update_period = 1})};
}

void ConstantFamily::AddGradient(std::span<const ComponentUse> uses, Gradient& gradient, Arena& scratch) const {
  if (!settings_.is_updatable) return;
  RowTerms terms;
  for (const ComponentUse& use : uses) terms.Add(use.out_deriv, use.mask);
  terms.AddSumTo(gradient, 0, gradient.sum, scratch);
}

void ConstantComponent::Record::Declare(Fields& f) {
  learning.Declare(f);
  DeclareOutput(f);
}

void ConstantFunctionComponent::Record::Declare(Fields& f) {
  learning.Declare(f);
  f.Add(input_dim, "input-dim", "<InputDim>", "Input dimension").Required().Dimension();
  DeclareOutput(f);
}

}  // namespace doppio
