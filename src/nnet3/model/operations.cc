#include "nnet3/model/operations.h"

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "nnet3/component/batch-norm.h"
#include "nnet3/component/block-affine.h"
#include "nnet3/component/composite.h"
#include "nnet3/component/updatable-component.h"
#include "nnet3/plan/time-context.h"

namespace doppio {
namespace {

std::string Signature(const Nnet& nnet, int32_t index) {
  if (index >= nnet.NumComponents()) return fmt::format("only {} components", nnet.NumComponents());
  const Component& component = nnet.component(index);
  const std::vector<int32_t> offsets = component.Pattern().offsets;
  return fmt::format("{} '{}' from {} to {} dimensions{}", component.Type(), nnet.ComponentName(index),
                     component.InputDim(), component.OutputDim(),
                     offsets.size() > 1 ? " at time offsets " + Join(offsets, ",") : "");
}

std::unique_ptr<Component> Unrepeated(const Component& component) {
  if (const auto* repeated = dynamic_cast<const nnet3::RepeatedAffineFamily*>(&component))
    return repeated->ToBlockAffine();
  const auto* composite = dynamic_cast<const nnet3::CompositeComponent*>(&component);
  if (composite == nullptr) return component.Clone();
  nnet3::CompositeComponent::Record record = composite->ToRecord();
  for (std::shared_ptr<const Component>& part : record.parts.list) part = Unrepeated(*part);
  return std::make_unique<nnet3::CompositeComponent>(record);
}

}  // namespace

int64_t NumParameters(const Nnet& nnet) {
  int64_t count = 0;
  nnet.ForEach<UpdatableComponent>([&](int32_t, const UpdatableComponent& c) { count += std::ssize(c.parameters()); });
  return count;
}

void Scale(float scale, Nnet& nnet) {
  nnet.ForEach<Component>([&](int32_t, Component& component) { component.Scale(scale); });
}

void Add(float scale, const Nnet& other, Nnet& nnet) {
  for (int32_t i = 0; i < std::max(nnet.NumComponents(), other.NumComponents()); ++i) {
    if (Signature(nnet, i) == Signature(other, i)) continue;
    Fail("the models differ in component '{}': one has {}, the other {}",
         (i < nnet.NumComponents() ? nnet : other).ComponentName(i), Signature(nnet, i), Signature(other, i));
  }
  nnet.ForEach<Component>([&](int32_t i, Component& component) {
    WithContext("the models differ in component", nnet.ComponentName(i),
                [&] { component.Add(scale, other.component(i)); });
  });
}

void ZeroStats(Nnet& nnet) {
  nnet.ForEach<Component>([](int32_t, Component& component) { component.ZeroStats(); });
}

void SetLearningRate(float rate, Nnet& nnet) {
  nnet.ForEach<UpdatableComponent>([&](int32_t, UpdatableComponent& c) { c.SetLearningRate(rate); });
}

void SetBatchNormTestMode(bool test_mode, Nnet& nnet) {
  std::vector<std::string> untrained;
  nnet.ForEach<nnet3::BatchNormFamily>([&](int32_t i, nnet3::BatchNormFamily& norm) {
    norm.SetTestMode(test_mode);
    if (test_mode && !norm.HasTestStats()) untrained.push_back(nnet.ComponentName(i));
  });
  if (untrained.empty()) return;
  Warn("{} normalizing components, first '{}', have no statistics yet; in test mode they assume mean 0 and deviation 1",
       untrained.size(), untrained.front());
}

void SetDropoutTestMode(bool test_mode, Nnet& nnet) {
  nnet.ForEach<RandomComponent>([&](int32_t, RandomComponent& component) { component.SetTestMode(test_mode); });
}

void PrepareForTest(Nnet& nnet) {
  SetBatchNormTestMode(true, nnet);
  SetDropoutTestMode(true, nnet);
}

void ConvertRepeatedToBlock(Nnet& nnet) {
  nnet.Edit([](std::vector<nnet3::Node>&, std::vector<NamedComponent>& components) {
    for (NamedComponent& named : components) named.component = Unrepeated(*named.component);
  });
}

std::vector<bool> UsedNodes(const Nnet& nnet) {
  const std::vector<nnet3::Node>& nodes = nnet.nodes();
  std::vector<bool> used(nodes.size());
  std::vector<const nnet3::Node*> pending;
  const auto use = [&](const nnet3::Node& node) {
    if (!used[&node - nodes.data()]) pending.push_back(&node);
    used[&node - nodes.data()] = true;
  };
  for (const nnet3::Node& node : nodes) {
    if (node.kind == nnet3::Node::Kind::kOutput) use(node);
  }
  while (!pending.empty()) {
    const nnet3::Node* node = pending.back();
    pending.pop_back();
    nnet3::ForEachExpression(node->input, [&](const nnet3::Expression& e) {
      if (e.node >= 0) use(nodes[e.node].name == e.name ? nodes[e.node] : *nnet.FindNode(e.name));
    });
  }
  return used;
}

std::vector<bool> UsedComponents(const Nnet& nnet) {
  std::vector<bool> used(nnet.NumComponents());
  for (const nnet3::Node& node : nnet.nodes()) {
    if (node.component >= 0) used[node.component] = true;
  }
  return used;
}

void WarnOfOrphans(const Nnet& nnet) {
  const std::vector<bool> nodes = UsedNodes(nnet);
  for (size_t i = 0; i < nodes.size(); ++i) {
    if (!nodes[i]) Warn("{} is not used by any output", Describe(nnet.nodes()[i]));
  }
  const std::vector<bool> components = UsedComponents(nnet);
  for (int32_t i = 0; i < nnet.NumComponents(); ++i) {
    if (!components[i]) Warn("component '{}' is not used by any node", nnet.ComponentName(i));
  }
}

std::string Info(const Nnet& nnet) {
  std::string text;
  if (nnet3::IsSimple(nnet)) {
    const nnet3::TimeContext context = nnet3::ComputeContext(nnet);
    text = fmt::format("left-context: {}\nright-context: {}\n", context.left, context.right);
  }
  text += fmt::format("num-parameters: {}\nmodulus: {}\n", NumParameters(nnet), nnet.modulus());
  for (const nnet3::Node& node : nnet.nodes()) {
    const std::string dims = node.component < 0 ? fmt::format(" dim={}", node.dim)
                                                : fmt::format(" input-dim={} output-dim={}",
                                                              nnet.component(node.component).InputDim(), node.dim);
    text += nnet3::ToString(node, dims) + "\n";
  }
  for (int32_t i = 0; i < nnet.NumComponents(); ++i) {
    text += fmt::format("component name={} type={}\n", nnet.ComponentName(i), nnet.component(i).Info());
  }
  return text;
}

}  // namespace doppio
