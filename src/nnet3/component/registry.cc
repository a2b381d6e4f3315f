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
      FactoryOf<nnet3::AffineComponent>("y = W x + b, trained with the plain gradient"),
      FactoryOf<nnet3::BackpropTruncationComponent>(
          "y = scale x; the derivative is clipped, and zeroed at intervals if it is large"),
      ReadBy(nnet3::ReadBatchNormOrRenorm,
             FactoryOf<nnet3::BatchNormComponent>(
                 "Normalizes each column with the minibatch's statistics, or the stored ones in test mode")),
      FactoryOf<nnet3::BatchRenormComponent>("Batch normalization corrected toward moving statistics; not in Kaldi"),
      FactoryOf<nnet3::BlockAffineComponent>("An affine transform with a block-diagonal matrix"),
      FactoryOf<nnet3::ClipGradientComponent>("y = x; the derivative is clipped"),
      ParsedBy(nnet3::CompositeComponent::FromConfig,
               FactoryOf<nnet3::CompositeComponent>("A chain of row-wise components that counts as one")),
      FactoryOf<nnet3::ConstantComponent>("A learned vector; it reads no input"),
      FactoryOf<nnet3::ConstantFunctionComponent>("A learned vector, wherever the input is computable"),
      FactoryOf<nnet3::ConvolutionComponent>("A convolution within one row, without padding"),
      FactoryOf<nnet3::DistributeComponent>("Spreads the blocks of a row over the index x"),
      FactoryOf<nnet3::DropoutComponent>("Zeroes elements or frames at random; in test mode, y = (1 - p) x"),
      FactoryOf<nnet3::DropoutMaskComponent>("A random mask; it reads no input"),
      FactoryOf<nnet3::ElementwiseProductComponent>("The product of the input's consecutive blocks"),
      FactoryOf<nnet3::FixedAffineComponent>("y = W x + b, not trained"),
      FactoryOf<nnet3::FixedBiasComponent>("y = x + b, not trained"),
      FactoryOf<nnet3::FixedScaleComponent>("y = s x element by element, not trained"),
      FactoryOf<nnet3::GeneralDropoutComponent>("Dropout, or a frequency mask, shared by the frames of a sequence"),
      FactoryOf<nnet3::GruNonlinearityComponent>("The state update of a GRU"),
      FactoryOf<nnet3::LinearComponent>("y = W x, trained with natural gradient"),
      FactoryOf<nnet3::LogSoftmaxComponent>("y = x - ln(sum of exp x)"),
      FactoryOf<nnet3::LstmNonlinearityComponent>("The gates, peepholes and cell of an LSTM"),
      FactoryOf<nnet3::MaxpoolingComponent>("Maxima over three-dimensional windows of one row"),
      FactoryOf<nnet3::NaturalGradientAffineComponent>("y = W x + b, trained with natural gradient"),
      FactoryOf<NaturalGradientPerElementScaleComponent>("y = s x element by element, trained with natural gradient"),
      FactoryOf<nnet3::NaturalGradientRepeatedAffineComponent>(
          "One affine transform on every block, trained with natural gradient"),
      FactoryOf<nnet3::NoOpComponent>("y = x"),
      FactoryOf<nnet3::NormalizeComponent>("Scales each row, or each block of it, to a given root mean square"),
      FactoryOf<nnet3::OutputGruNonlinearityComponent>("The state update of an output-gate GRU"),
      FactoryOf<PerElementOffsetComponent>("y = x + o, in each block"),
      FactoryOf<PerElementScaleComponent>("y = s x element by element, trained with the plain gradient"),
      FactoryOf<nnet3::PermuteComponent>("Reorders the columns"),
      FactoryOf<nnet3::PnormComponent>("The 2-norm of each group of consecutive columns"),
      FactoryOf<nnet3::RectifiedLinearComponent>("y = max(x, 0)"),
      FactoryOf<nnet3::RepeatedAffineComponent>("One affine transform on every block, trained with the plain gradient"),
      FactoryOf<nnet3::RestrictedAttentionComponent>("Multi-head self-attention over a fixed range of frames"),
      FactoryOf<ScaleAndOffsetComponent>("y = s x + o element by element, in each block"),
      FactoryOf<nnet3::SequenceReverseComponent>("Reverses each sequence in time; not in Kaldi"),
      FactoryOf<nnet3::SigmoidComponent>("y = 1 / (1 + exp(-x))"),
      FactoryOf<nnet3::SoftmaxComponent>("y = exp x / (sum of exp x)"),
      FactoryOf<nnet3::SpecAugmentComponent>("Time warping, frequency masks and time masks; not in Kaldi"),
      FactoryOf<nnet3::SpecAugmentTimeMaskComponent>("Zeroes random runs of frames"),
      FactoryOf<nnet3::StatisticsExtractionComponent>("The count, sum and sum of squares over blocks of frames"),
      FactoryOf<nnet3::StatisticsPoolingComponent>("Means and deviations over windows of extracted statistics"),
      FactoryOf<nnet3::SumBlockComponent>("The scaled sum of the input's consecutive blocks"),
      FactoryOf<nnet3::SumGroupComponent>("The sum of each group of consecutive columns"),
      FactoryOf<nnet3::TanhComponent>("y = tanh x"),
      FactoryOf<nnet3::TdnnComponent>("An affine transform of the input at several time offsets"),
      FactoryOf<nnet3::TimeHeightConvolutionComponent>("A convolution over time and height"),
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
