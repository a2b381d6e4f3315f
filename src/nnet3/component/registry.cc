#include "nnet3/component/registry.h"

#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "nnet3/component/affine.h"
#include "nnet3/component/attention.h"
#include "nnet3/component/batch-renorm.h"
#include "nnet3/component/block-affine.h"
#include "nnet3/component/clipping.h"
#include "nnet3/component/column-groups.h"
#include "nnet3/component/composite.h"
#include "nnet3/component/constant.h"
#include "nnet3/component/convolution.h"
#include "nnet3/component/dropout.h"
#include "nnet3/component/gru.h"
#include "nnet3/component/learned-vector.h"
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
  Fail("unknown component type '{}'.{}", Printable(type), DidYouMean(type, names));
}

ComponentFactory ReadBy(decltype(ComponentFactory::from_file) read, ComponentFactory factory) {
  factory.from_file = read;
  return factory;
}

ComponentFactory ParsedBy(decltype(ComponentFactory::from_config) parse, ComponentFactory factory) {
  factory.from_config = parse;
  return factory;
}

std::vector<ComponentFactory>& Registry() {
  static std::vector<ComponentFactory> types{
      FactoryOf<AffineComponent>("y = W x + b, trained with the plain gradient"),
      FactoryOf<BackpropTruncationComponent>(
          "y = scale x; the derivative is clipped, and zeroed at intervals if it is large"),
      ReadBy(ReadBatchNormOrRenorm,
             FactoryOf<BatchNormComponent>(
                 "Normalizes each column with the minibatch's statistics, or the stored ones in test mode")),
      FactoryOf<BatchRenormComponent>("Batch normalization corrected toward moving statistics; not in Kaldi"),
      FactoryOf<BlockAffineComponent>("An affine transform with a block-diagonal matrix"),
      FactoryOf<ClipGradientComponent>("y = x; the derivative is clipped"),
      ParsedBy(CompositeComponent::FromConfig,
               FactoryOf<CompositeComponent>("A chain of row-wise components that counts as one")),
      FactoryOf<ConstantComponent>("A learned vector; it reads no input"),
      FactoryOf<ConstantFunctionComponent>("A learned vector, wherever the input is computable"),
      FactoryOf<ConvolutionComponent>("A convolution within one row, without padding"),
      FactoryOf<DistributeComponent>("Spreads the blocks of a row over the index x"),
      FactoryOf<DropoutComponent>("Zeroes elements or frames at random; in test mode, y = (1 - p) x"),
      FactoryOf<DropoutMaskComponent>("A random mask; it reads no input"),
      FactoryOf<ElementwiseProductComponent>("The product of the input's consecutive blocks"),
      FactoryOf<FixedAffineComponent>("y = W x + b, not trained"),
      FactoryOf<FixedBiasComponent>("y = x + b, not trained"),
      FactoryOf<FixedScaleComponent>("y = s x element by element, not trained"),
      FactoryOf<GeneralDropoutComponent>("Dropout, or a frequency mask, shared by the frames of a sequence"),
      FactoryOf<GruNonlinearityComponent>("The state update of a GRU"),
      FactoryOf<LinearComponent>("y = W x, trained with natural gradient"),
      FactoryOf<LogSoftmaxComponent>("y = x - ln(sum of exp x)"),
      FactoryOf<LstmNonlinearityComponent>("The gates, peepholes and cell of an LSTM"),
      FactoryOf<MaxpoolingComponent>("Maxima over three-dimensional windows of one row"),
      FactoryOf<NaturalGradientAffineComponent>("y = W x + b, trained with natural gradient"),
      FactoryOf<NaturalGradientPerElementScaleComponent>("y = s x element by element, trained with natural gradient"),
      FactoryOf<NaturalGradientRepeatedAffineComponent>(
          "One affine transform on every block, trained with natural gradient"),
      FactoryOf<NoOpComponent>("y = x"),
      FactoryOf<NormalizeComponent>("Scales each row, or each block of it, to a given root mean square"),
      FactoryOf<OutputGruNonlinearityComponent>("The state update of an output-gate GRU"),
      FactoryOf<PerElementOffsetComponent>("y = x + o, in each block"),
      FactoryOf<PerElementScaleComponent>("y = s x element by element, trained with the plain gradient"),
      FactoryOf<PermuteComponent>("Reorders the columns"),
      FactoryOf<PnormComponent>("The 2-norm of each group of consecutive columns"),
      FactoryOf<RectifiedLinearComponent>("y = max(x, 0)"),
      FactoryOf<RepeatedAffineComponent>("One affine transform on every block, trained with the plain gradient"),
      FactoryOf<RestrictedAttentionComponent>("Multi-head self-attention over a fixed range of frames"),
      FactoryOf<ScaleAndOffsetComponent>("y = s x + o element by element, in each block"),
      FactoryOf<SequenceReverseComponent>("Reverses each sequence in time; not in Kaldi"),
      FactoryOf<SigmoidComponent>("y = 1 / (1 + exp(-x))"),
      FactoryOf<SoftmaxComponent>("y = exp x / (sum of exp x)"),
      FactoryOf<SpecAugmentComponent>("Time warping, frequency masks and time masks; not in Kaldi"),
      FactoryOf<SpecAugmentTimeMaskComponent>("Zeroes random runs of frames"),
      FactoryOf<StatisticsExtractionComponent>("The count, sum and sum of squares over blocks of frames"),
      FactoryOf<StatisticsPoolingComponent>("Means and deviations over windows of extracted statistics"),
      FactoryOf<SumBlockComponent>("The scaled sum of the input's consecutive blocks"),
      FactoryOf<SumGroupComponent>("The sum of each group of consecutive columns"),
      FactoryOf<TanhComponent>("y = tanh x"),
      FactoryOf<TdnnComponent>("An affine transform of the input at several time offsets"),
      FactoryOf<TimeHeightConvolutionComponent>("A convolution over time and height"),
  };
  return types;
}

}  // namespace

std::span<const ComponentFactory> ComponentTypes() { return Registry(); }

void RegisterComponentType(const ComponentFactory& factory) {
  if (!factory.type.ends_with("Component")) Fail("the name of the type '{}' must end in 'Component'", factory.type);
  for (const ComponentFactory& known : Registry()) {
    if (known.type == factory.type) Fail("there already is a type called '{}'", factory.type);
  }
  Registry().push_back(factory);
}

std::unique_ptr<Component> MakeComponent(const ConfigLine& line, ParameterRandom& random) {
  return FindType(line.Get("type")).from_config(line, random);
}

std::string ReferenceOf(std::string_view type) {
  const ComponentFactory& factory = FindType(type);
  std::string text = fmt::format("## {}\n\n{}.\n\n| Key | Default | Meaning |\n|---|---|---|\n", type, factory.summary);
  for (const KeyDescription& key : factory.keys()) {
    text += fmt::format("| `{}` | {} | {} |\n", key.key, key.default_value, key.help);
  }
  return text;
}

std::unique_ptr<Component> ReadComponent(Reader& in) {
  const std::string token = in.PeekToken();
  if (!token.starts_with('<') || !token.ends_with("Component>")) in.Unexpected("a component type");
  in.ReadToken();
  return FindType(std::string_view(token).substr(1, token.size() - 2)).from_file(in);
}

}  // namespace doppio
