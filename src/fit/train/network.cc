#include "fit/train/network.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "feat/dimensions.h"
#include "io/folders.h"
#include "nnet3/component/batch-norm.h"
#include "nnet3/component/updatable-component.h"
#include "nnet3/model/operations.h"
#include "nnet3/model/raw-model.h"
#include "nnet3/xconfig/xconfig.h"

namespace doppio::fit {
namespace {

struct Size {
  double below_hours;
  int32_t dim;
  int32_t bottleneck;
  int32_t prefinal;
  int32_t full_rate_layers;
  int32_t subsampled_layers;
  float l2;
  float learning_rate;
};

const Size& SizeFor(double hours) {
  static constexpr std::array<Size, 3> kSizes{{{3, 256, 64, 128, 0, 5, 0.008F, 0.003F},
                                               {30, 768, 96, 192, 2, 8, 0.008F, 0.001F},
                                               {INFINITY, 1024, 128, 256, 3, 11, 0.004F, 0.0005F}}};
  return *std::find_if(kSizes.begin(), kSizes.end(), [&](const Size& size) { return hours < size.below_hours; });
}

std::string DefaultXconfig(const Size& size, int32_t stride, int32_t ivector_dim) {
  std::string text = "input name=input\nbatchrenorm-component name=input-norm\n";
  if (ivector_dim > 0) text = fmt::format("input name=ivector dim={}\n", ivector_dim) + text;
  text += fmt::format(
      "relu-batchrenorm-dropout-layer name=tdnn1 input=Append(-2,-1,0,1,2{}) dim={} dropout-proportion=0 "
      "dropout-per-dim-continuous=true l2-regularize={}\n",
      ivector_dim > 0 ? ",ReplaceIndex(ivector,t,0)" : "", size.dim, size.l2);
  for (int32_t i = 0; i < size.full_rate_layers + size.subsampled_layers; ++i) {
    text += fmt::format(
        "tdnnf-layer name=tdnnf{} dim={} bottleneck-dim={} time-stride={} norm=batchrenorm dropout-proportion=0 "
        "l2-regularize={}\n",
        i + 2, size.dim, size.bottleneck, i < size.full_rate_layers ? 1 : stride, size.l2);
  }
  return text + fmt::format(
                    "linear-component name=prefinal dim={1} orthonormal-constraint=-1 l2-regularize={2}\n"
                    "prefinal-layer name=prefinal-chain big-dim={0} small-dim={1} norm=batchrenorm l2-regularize={2}\n"
                    "output-layer name=output include-log-softmax=false l2-regularize={3}\n",
                    size.dim, size.prefinal, size.l2, size.l2 / 2);
}

// Calls visit on each component whose name matches.
void ForEachMatch(const Nnet& nnet, std::string_view option, std::string_view pattern,
                  FunctionRef<void(int32_t)> visit) {
  std::vector<std::string> layers;
  bool any = false;
  for (int32_t i = 0; i < nnet.NumComponents(); ++i) {
    const std::string& name = nnet.ComponentName(i);
    const size_t dot = name.find('.');
    const std::string layer = dot == std::string::npos ? name : name.substr(0, dot) + ".*";
    if (layers.empty() || layers.back() != layer) layers.push_back(layer);
    if (!MatchesPattern(name, pattern)) continue;
    any = true;
    visit(i);
  }
  if (!any) Fail("{}: '{}' matches no component; the network has {}", option, Printable(pattern), Join(layers, " "));
}

std::vector<std::string> ItemsOf(std::string list) {
  std::replace(list.begin(), list.end(), ',', ' ');
  const std::vector<std::string_view> items = SplitWords(list);
  return {items.begin(), items.end()};
}

}  // namespace

Recipe::Recipe(const FitOptions& options, double hours, int32_t frame_subsampling_factor, int32_t ivector_dim) {
  const Size& size = SizeFor(options.for_cutting ? 0 : hours);
  const bool tuning = !options.init.empty();
  if (!tuning) {
    xconfig = options.network.empty() ? DefaultXconfig(size, frame_subsampling_factor, ivector_dim)
                                      : io::ReadWholeFile(options.network);
  }
  num_pdfs =
      options.num_pdfs > 0 ? options.num_pdfs : static_cast<int32_t>(std::clamp(600 * std::sqrt(hours), 300.0, 6000.0));
  // A corpus of a few minutes needs many passes to take enough steps.
  const double usual_epochs = std::max(std::clamp(32 / std::pow(hours, 0.4), 6.0, 40.0), std::min(10 / hours, 300.0));
  num_epochs = options.num_epochs >= 0 ? options.num_epochs : std::round(tuning ? usual_epochs / 4 : usual_epochs);
  if (options.for_cutting) num_epochs = std::min(num_epochs, 30 / hours);
  phone_lm_order = options.phone_lm_order > 0 ? options.phone_lm_order : (hours < 10 ? 2 : 4);
  const float usual_rate = size.learning_rate / (tuning ? 3.0F : 1.0F);
  initial_learning_rate = options.initial_learning_rate > 0 ? options.initial_learning_rate : usual_rate;
  final_learning_rate = options.final_learning_rate > 0 ? options.final_learning_rate : initial_learning_rate / 10;
}

float Recipe::LearningRateAt(double progress) const {
  return static_cast<float>(initial_learning_rate * std::pow(final_learning_rate / initial_learning_rate, progress));
}

Nnet MakeNetwork(const FitOptions& options, const Recipe& recipe, const Corpus& corpus, int32_t num_pdfs,
                 const std::string& folder) {
  const std::string name = options.network.empty() ? "the default network" : options.network;
  const std::vector<ConfigLine> layers = ParseConfigText(recipe.xconfig, name);
  if (layers.empty()) Fail("{}: it is empty, with no layers", name);
  for (const ConfigLine& layer : layers) {
    const std::string* file = layer.Find("affine-transform-file");
    if (layer.keyword() != "fixed-affine-layer" || file == nullptr || io::PathExists(*file)) continue;
    Fail("{}: {} does not exist, and estimating it would take alignments; give this layer's input to the next one",
         layer.location(), *file);
  }
  const nnet3::ExpandedXconfig expanded = nnet3::ExpandXconfig(layers, {corpus.feature_dim, num_pdfs}, folder);
  expanded.WriteMatrices();
  Nnet nnet;
  ApplyConfig(nnet3::ToConfigLines(expanded.network), options.srand, nnet);
  WithContext(name, [&] {
    const int32_t dim = nnet.nodes()[nnet.NodeIndex("output", nnet3::Node::Kind::kOutput)].dim;
    if (dim != num_pdfs) Fail("'output' has dimension {} and the tree {} pdfs; make it an output-layer", dim, num_pdfs);
  });
  return nnet;
}

void CheckInputs(const Nnet& nnet, const Corpus& corpus) {
  const int32_t dim = nnet.nodes()[nnet.NodeIndex("input", nnet3::Node::Kind::kInput)].dim;
  feat::CheckFeatureDim(corpus.feature_dim, dim, "the network takes");
  const nnet3::Node* ivector = nnet.FindNode("ivector");
  feat::CheckIvectorDim(corpus.ivector_dim, ivector == nullptr ? 0 : ivector->dim);
}

LearningRules::LearningRules(const FitOptions& options, const Nnet& start)
    : factors_(start.NumComponents(), 1), frozen_(start.NumComponents()) {
  for (const std::string& rule : ItemsOf(options.learning_rate_factors)) {
    const size_t equals = rule.find('=');
    const float factor = equals == std::string::npos ? -1 : ParseNumber<float>(rule.substr(equals + 1)).value_or(-1);
    if (!(factor >= 0 && std::isfinite(factor))) {
      Fail(ErrorKind::kBadSetting, "`learning_rate_factors`: '{}' is not like 'tdnn*=0.25'", Printable(rule));
    }
    ForEachMatch(start, FormatMessage("`learning_rate_factors`"), rule.substr(0, equals),
                 [&](int32_t i) { factors_[i] = factor; });
  }
  for (const std::string& pattern : ItemsOf(options.freeze)) {
    ForEachMatch(start, FormatMessage("`freeze`"), pattern, [&](int32_t i) {
      const auto* norm = dynamic_cast<const nnet3::BatchNormFamily*>(&start.component(i));
      if (norm != nullptr && !norm->HasTestStats()) return;  // It has nothing to keep yet.
      factors_[i] = 0;
      frozen_[i] = start.component(i).Clone();
    });
  }
  bool learns = false;
  start.ForEach<UpdatableComponent>([&](int32_t i, const UpdatableComponent&) { learns |= factors_[i] > 0; });
  if (!learns) Fail("no component of the network is left to learn");
}

void LearningRules::PrepareForTraining(Nnet& nnet) const {
  SetDropoutTestMode(false, nnet);
  nnet.ForEach<nnet3::BatchNormFamily>([&](int32_t i, nnet3::BatchNormFamily& norm) { norm.SetTestMode(IsFrozen(i)); });
}

void LearningRules::SetLearningRate(float rate, Nnet& nnet) const {
  nnet.ForEach<UpdatableComponent>([&](int32_t i, UpdatableComponent& component) {
    component.learning().learning_rate = rate * factors_[i] * component.learning().learning_rate_factor;
  });
}

void LearningRules::RestoreFrozen(Nnet& nnet) const {
  nnet.Edit([&](std::vector<nnet3::Node>&, std::vector<NamedComponent>& components) {
    for (size_t i = 0; i < frozen_.size(); ++i) {
      if (frozen_[i] != nullptr) components[i].component = frozen_[i]->Clone();
    }
  });
}

}  // namespace doppio::fit
