#include "nnet3/component/constant.h"

#include "cudamatrix/elementwise.h"
#include "cudamatrix/per-element.h"
#include "nnet3/component/row-terms.h"
#include "nnet3/component/summary.h"
#include "nnet3/component/values.h"

namespace doppio::nnet3 {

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
    : UpdatableComponent(settings.learning, settings.is_updatable ? NotEmpty(settings.values) : Vector()),
      settings_(settings),
      fixed_(settings.is_updatable ? Vector() : NotEmpty(settings.values)) {}

ConstantFamily::Settings ConstantFamily::CurrentSettings() const {
  Settings settings = settings_;
  settings.learning = learning();
  settings.values = Download(values());
  return settings;
}

std::string ConstantFamily::DescribeState() const {
  const std::string dims =
      Type() == ConstantComponent::kType ? fmt::format(", output-dim={}", OutputDim()) : DescribeDims();
  return fmt::format(", {}{}, is-updatable={}, use-natural-gradient={}", Type(), dims, settings_.is_updatable,
                     settings_.use_natural_gradient) +
         DescribeVector("output", Download(values()));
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

}  // namespace doppio::nnet3
