#include "nnet3/component/registry.h"

#include <array>

#include "base/error.h"
#include "base/text.h"
#include "nnet3/component/affine.h"
#include "nnet3/component/batch-renorm.h"
#include "nnet3/component/clipping.h"
#include "nnet3/component/dropout.h"
#include "nnet3/component/gru.h"
#include "nnet3/component/lstm.h"
#include "nnet3/component/nonlinearity.h"
#include "nnet3/component/per-element.h"
#include "nnet3/component/sequence-reverse.h"
#include "nnet3/component/simple.h"
#include "nnet3/component/spec-augment.h"
#include "nnet3/component/statistics.h"

namespace doppio {
namespace {

const ComponentFactory& FindType(std::string_view type) {
  std::vector<std::string_view> names;
  for (const ComponentFactory& factory : ComponentTypes()) {
    if (factory.type == type) return factory;
    names.push_back(factory.type);
  }
  constexpr std::array<std::string_view, 16> kOnlyInKaldi{
      "BlockAffine",         "Composite",       "Constant",   "ConstantFunction",
      "Convolution",         "Distribute",      "Maxpooling", "NaturalGradientRepeatedAffine",
      "PerElementOffset",    "PerElementScale", "Pnorm",      "RepeatedAffine",
      "RestrictedAttention", "SumBlock",        "SumGroup",   "TimeHeightConvolution"};
  for (const std::string_view name : kOnlyInKaldi) {
    if (type == fmt::format("{}Component", name)) Fail("{} is a Kaldi component that Doppio does not support", type);
  }
  Fail("unknown component type '{}'.{}", Printable(type), DidYouMean(type, names));
}

}  // namespace

std::span<const ComponentFactory> ComponentTypes() {
  static const std::array kTypes{
      FactoryOf<AffineComponent>(),
      FactoryOf<BackpropTruncationComponent>(),
      ComponentFactory{BatchNormComponent::kType, FactoryOf<BatchNormComponent>().from_config, ReadBatchNormOrRenorm},
      FactoryOf<BatchRenormComponent>(),
      FactoryOf<ClipGradientComponent>(),
      FactoryOf<DropoutComponent>(),
      FactoryOf<DropoutMaskComponent>(),
      FactoryOf<ElementwiseProductComponent>(),
      FactoryOf<FixedAffineComponent>(),
      FactoryOf<FixedBiasComponent>(),
      FactoryOf<FixedScaleComponent>(),
      FactoryOf<GeneralDropoutComponent>(),
      FactoryOf<GruNonlinearityComponent>(),
      FactoryOf<LinearComponent>(),
      FactoryOf<LogSoftmaxComponent>(),
      FactoryOf<LstmNonlinearityComponent>(),
      FactoryOf<NaturalGradientAffineComponent>(),
      FactoryOf<NaturalGradientPerElementScaleComponent>(),
      FactoryOf<NoOpComponent>(),
      FactoryOf<NormalizeComponent>(),
      FactoryOf<OutputGruNonlinearityComponent>(),
      FactoryOf<PermuteComponent>(),
      FactoryOf<RectifiedLinearComponent>(),
      FactoryOf<ScaleAndOffsetComponent>(),
      FactoryOf<SequenceReverseComponent>(),
      FactoryOf<SigmoidComponent>(),
      FactoryOf<SoftmaxComponent>(),
      FactoryOf<SpecAugmentComponent>(),
      FactoryOf<SpecAugmentTimeMaskComponent>(),
      FactoryOf<StatisticsExtractionComponent>(),
      FactoryOf<StatisticsPoolingComponent>(),
      FactoryOf<TanhComponent>(),
      FactoryOf<TdnnComponent>(),
  };
  return kTypes;
}

std::unique_ptr<Component> MakeComponent(const ConfigLine& line, ParameterRandom& random) {
  return FindType(line.Get("type")).from_config(line, random);
}

std::unique_ptr<Component> ReadComponent(Reader& in) {
  const std::string token = in.PeekToken();
  if (!token.starts_with('<') || !token.ends_with("Component>")) in.Unexpected("a component type");
  in.ReadToken();
  return FindType(std::string_view(token).substr(1, token.size() - 2)).from_file(in);
}

}  // namespace doppio
