#include "nnet3/component/info-line.h"

#include <array>

#include "base/text.h"

namespace doppio::nnet3 {
namespace {

// The items of a line, between blanks:
//
//   key           a declared setting, or one of the component's dimensions
//   key?value     the same, unless it has that value
//   name=<Token>  a field that only files have
//   name=text     as it stands
//   *             the component's DescribeState
//   if:key        the line ends here if the setting is 0 or false
//   DIMS, LEARN   the items of kDimItems; those and kLearningItems
struct InfoLayout {
  std::string_view types;  // Without "Component".
  std::string_view items;
};

constexpr std::string_view kDimItems = "input-dim output-dim";
constexpr std::string_view kLearningItems =
    "DIMS learning-rate is-gradient=<IsGradient>?false l2-regularize?0 learning-rate-factor?1 max-change?0";

// Any other type shows the settings that it stores, in their order, and then its state.
constexpr auto kInfoLayouts = std::to_array<InfoLayout>({
    {"Affine", "LEARN orthonormal-constraint?0 *"},
    {"NaturalGradientAffine",
     "LEARN orthonormal-constraint?0 * rank-in rank-out num-samples-history update-period alpha"},
    {"Linear",
     "LEARN * orthonormal-constraint?0 use-natural-gradient rank-in rank-out num-samples-history update-period alpha"},
    {"Tdnn",
     "LEARN orthonormal-constraint?0 * use-natural-gradient?true if:use-natural-gradient rank-in rank-out "
     "num-samples-history update-period=4 alpha-in alpha-out"},
    {"BlockAffine", "LEARN num-blocks *"},
    {"RepeatedAffine NaturalGradientRepeatedAffine", "LEARN num-repeats *"},
    {"Convolution",
     "LEARN input-x-dim input-y-dim input-z-dim filt-x-dim filt-y-dim filt-x-step filt-y-step "
     "input-vectorization=<InputVectorization> *"},
    {"TimeHeightConvolution",
     "LEARN * if:use-natural-gradient num-minibatches-history rank-in rank-out alpha=<AlphaInOut>"},
    {"Constant ConstantFunction PerElementScale PerElementOffset", "LEARN *"},
    {"NaturalGradientPerElementScale", "LEARN * rank update-period num-samples-history alpha"},
    {"ScaleAndOffset", "LEARN rank *"},
    {"LstmNonlinearity", "LEARN *"},
    {"GruNonlinearity", "LEARN cell-dim recurrent-dim * alpha rank-in rank-out update-period"},
    {"OutputGruNonlinearity", "LEARN cell-dim * alpha rank update-period"},
    {"FixedAffine FixedBias FixedScale StatisticsExtraction StatisticsPooling SumGroup", "DIMS *"},
    {"RestrictedAttention", "DIMS num-heads time-stride key-dim value-dim num-left-inputs num-right-inputs *"},
    {"Normalize", "DIMS target-rms add-log-stddev *"},
    {"BatchNorm", "dim block-dim epsilon target-rms count=<Count> test-mode *"},
    {"BackpropTruncation", "dim scale *"},
    {"ClipGradient",
     "dim norm-based-clipping clipping-threshold * if:self-repair-scale self-repair-clipped-proportion-threshold "
     "self-repair-target self-repair-scale"},
    {"Dropout", "dim dropout-proportion dropout-per-frame"},
    {"DropoutMask", "output-dim dropout-proportion continuous?false"},
    {"GeneralDropout",
     "dim block-dim dropout-proportion continuous?false specaugment-max-proportion?0 specaugment-max-regions?1 "
     "time-period?0"},
    {"NoOp", "dim backprop-scale?1"},
    {"Permute", "dim *"},
    {"Composite", "*"},
});

std::string ItemValue(const Component& component, const Fields& fields, std::string_view source) {
  if (source == "dim" || source == "input-dim") return std::to_string(component.InputDim());
  if (source == "output-dim") return std::to_string(component.OutputDim());
  return fields.ValueText(source);
}

std::string LayOut(std::string_view items, const Component& component, const Fields& fields, const std::string& state) {
  std::string text;
  for (const std::string_view item : SplitWords(items)) {
    if (item.starts_with("if:")) {
      const std::string value = fields.ValueText(item.substr(3));
      if (value == "0" || value == "false") break;
    } else if (item == "DIMS" || item == "LEARN") {
      text += LayOut(item == "DIMS" ? kDimItems : kLearningItems, component, fields, state);
    } else if (item == "*") {
      text += state;
    } else {
      const std::vector<std::string_view> condition = Split(item, '?');
      const std::vector<std::string_view> names = Split(condition[0], '=');
      const bool literal = names.size() > 1 && !names[1].starts_with('<');
      const std::string value = literal ? std::string(names[1]) : ItemValue(component, fields, names.back());
      if (condition.size() == 1 || value != condition[1]) text += fmt::format(", {}={}", names[0], value);
    }
  }
  return text;
}

}  // namespace

std::string FormatInfoLine(const Component& component, const Fields& fields, const std::string& state) {
  const std::string type(component.Type());
  for (const InfoLayout& layout : kInfoLayouts) {
    for (const std::string_view name : SplitWords(layout.types)) {
      if (type == fmt::format("{}Component", name)) return type + LayOut(layout.items, component, fields, state);
    }
  }
  return type + fields.Describe() + state;
}

}  // namespace doppio::nnet3
