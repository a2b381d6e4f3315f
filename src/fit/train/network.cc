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

LearningRules::LearningRules(const FitOptions& options, const Nnet& start, bool holds_statistics)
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
  start.ForEach<nnet3::BatchNormFamily>([&](int32_t i, const nnet3::BatchNormFamily& norm) {
    if (holds_statistics && norm.HasTestStats()) frozen_[i] = norm.Clone();
  });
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
