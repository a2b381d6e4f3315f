#include "nnet3/model/export.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "nnet3/component/batch-renorm.h"
#include "nnet3/component/per-element.h"
#include "nnet3/component/sequence-reverse.h"
#include "nnet3/component/simple.h"
#include "nnet3/component/spec-augment.h"
#include "nnet3/graph/reversal.h"

namespace doppio::nnet3 {
namespace {

using Nodes = std::vector<Node>;
using Components = std::vector<NamedComponent>;
using Kind = Expression::Kind;

// Kaldi rebuilds the variance from E[x^2] in single precision, which fails when the mean is this many deviations.
constexpr double kLargestRelativeMean = 100;

// Between two reversals, time is mirrored about the middle of the first one's frames. Negating the offsets there gives
// the same, provided that the second one has those very frames. So all that is required must be of the same time.
class Mirror {
 public:
  explicit Mirror(const Nnet& nnet) : nnet_(nnet), reversals_(FindOpenReversals(nnet)) {}

  void Apply(Nodes& nodes) const {
    for (int32_t index = 0; index < std::ssize(nodes); ++index) {
      Node& node = nodes[index];
      int32_t reversal = -1;
      ForEachExpression(node.input, [&](const Expression& e) {
        if (e.kind == Kind::kName) reversal = std::max(reversal, reversals_[e.node]);
      });
      if (reversal < 0 || node.kind == Node::Kind::kDimRange) continue;
      WithContext(Describe(node), [&] {
        const InputPattern& pattern = nnet_.PatternOf(index);
        if (node.kind == Node::Kind::kOutput) Refuse(reversal, "is an output");
        if (pattern.offsets != std::vector<int32_t>{0}) Refuse(reversal, "reads several frames");
        for (Expression& part : node.input) Negate(reversal, false, part);
      });
    }
  }

 private:
  [[noreturn]] void Refuse(int32_t reversal, std::string_view fault) const {
    Fail(
        "it comes after the reversal '{}', and {}. Kaldi cannot reverse a sequence; only a reversal, recurrences and a "
        "second reversal can be exported",
        nnet_.nodes()[reversal].name, fault);
  }

  // Whether a node's frames have no direction in time: it reads nothing, as a dropout mask does.
  bool IsSource(int32_t node) const { return nnet_.PatternOf(node).offsets.empty() && !nnet_.PatternOf(node).window; }

  void Negate(int32_t reversal, bool optional, Expression& e) const {
    if (e.kind == Kind::kReplaceT && e.args[0].kind == Kind::kName && reversals_[e.args[0].node] < 0) return;
    if (e.kind == Kind::kName && reversals_[e.node] != reversal && !IsSource(e.node)) {
      Refuse(reversal, fmt::format("also reads '{}', which does not", e.name));
    }
    if (e.kind == Kind::kRound || e.kind == Kind::kSwitch || e.kind == Kind::kReplaceT ||
        (e.kind == Kind::kOffset && e.number != 0 && !optional)) {
      Refuse(reversal, "reads " + ToString(e));
    }
    for (Expression& arg : e.args) {
      Negate(reversal, optional || e.kind == Kind::kIfDefined || (e.kind == Kind::kFailover && &arg == e.args.data()),
             arg);
    }
    if (e.kind == Kind::kOffset) e.number = -e.number;
  }

  const Nnet& nnet_;
  std::vector<int32_t> reversals_;
};

template <typename Item>
std::string UnusedName(std::string name, const std::vector<Item>& items) {
  while (std::any_of(items.begin(), items.end(), [&](const Item& item) { return item.name == name; })) name += '_';
  return name;
}

// Kaldi adds the constants of a part to all of its frames, whichever branches they take.
float ConstantOf(const Expression& e) {
  if (e.kind == Kind::kConst) return e.value;
  if (e.IsMap()) return 0;
  const float first = ConstantOf(e.args[0]);
  const float second = e.kind == Kind::kIfDefined ? 0 : ConstantOf(e.args[1]);
  if (e.kind == Kind::kSum) return first + second;
  if (first != second) Fail("Kaldi cannot run {}, whose constant depends on what is defined", Printable(ToString(e)));
  return first;
}

// Kaldi takes one scale for each node that a part reads. So a node gets another name for each further scale, in the
// form of a dim-range node. The names in `part` must still be linked to `nodes`.
void SeparateScales(Expression& part, const Nodes& nodes, Nodes& copies) {
  std::map<std::string, std::map<float, std::string>> names;  // Of each node, by scale.
  Descriptor alone{std::move(part)};
  ForEachExpression(alone, [&](Expression& e) {
    if (e.kind != Kind::kName) return;
    auto& by_scale = names[e.name];
    const auto [entry, is_new] = by_scale.try_emplace(e.value, e.name);
    if (is_new && by_scale.size() > 1) {
      entry->second = UnusedName(fmt::format("{}.copy{}", e.name, copies.size() + 1), nodes);
      copies.push_back({.kind = Node::Kind::kDimRange,
                        .name = entry->second,
                        .input = ParseDescriptor(nodes[e.node].name),
                        .dim_offset = e.first_col,
                        .dim = e.dim});
    }
    e.name = entry->second;
  });
  part = std::move(alone[0]);
}

void RewriteDescriptors(Nodes& nodes) {
  Nodes copies;
  for (Node& node : nodes) {
    for (Expression& part : node.input) {
      WithContext(Describe(node), [&] { ConstantOf(part); });
      SeparateScales(part, nodes, copies);
    }
  }
  nodes.insert(nodes.end(), copies.begin(), copies.end());
}

bool FitsBatchNorm(const BatchRenormRecord& record) {
  for (int32_t i = 0; i < record.block_dim; ++i) {
    if (std::abs(record.moving_mean[i]) > kLargestRelativeMean * record.moving_stddev[i]) return false;
  }
  return true;
}

std::unique_ptr<Component> AsBatchNorm(const BatchRenormRecord& record) {
  BatchNormRecord plain = static_cast<const BatchNormRecord&>(record);
  plain.test_mode = true;
  plain.count = record.moving_count > 0 ? record.moving_count : 1;
  for (int32_t i = 0; i < record.block_dim; ++i) {
    plain.mean[i] = static_cast<float>(record.moving_mean[i]);
    plain.variance[i] = static_cast<float>(std::max(std::pow(record.moving_stddev[i], 2) - record.epsilon, 0.0));
  }
  return std::make_unique<BatchNormComponent>(plain);
}

// The component becomes the scale, and each of its nodes gets one before it for the bias.
void SplitIntoBiasAndScale(const BatchRenormRecord& record, size_t index, Nodes& nodes, Components& components) {
  Vector bias;
  Vector scales;
  for (int32_t i = 0; i < record.dim; ++i) {
    bias.push_back(static_cast<float>(-record.moving_mean[i % record.block_dim]));
    scales.push_back(static_cast<float>(record.target_rms / record.moving_stddev[i % record.block_dim]));
  }
  const std::string name = components[index].name;
  const std::string bias_name = UnusedName(name + ".bias", components);
  components[index].component = std::make_unique<FixedScaleComponent>(FixedScaleComponent::Record{scales});
  components.push_back({bias_name, std::make_unique<FixedBiasComponent>(FixedBiasComponent::Record{bias})});
  for (auto node = nodes.begin(); node != nodes.end(); ++node) {
    if (node->kind != Node::Kind::kComponent || node->component_name != name) continue;
    Node first = *node;
    first.name = UnusedName(node->name + ".bias", nodes);
    first.component_name = bias_name;
    node->input = ParseDescriptor(first.name);
    node = nodes.insert(node, std::move(first)) + 1;
  }
}

void ReplaceComponent(size_t index, Nodes& nodes, Components& components) {
  std::unique_ptr<Component>& component = components[index].component;
  if (component->Type() == SpecAugmentComponent::kType || component->Type() == SequenceReverseComponent::kType) {
    component = std::make_unique<NoOpComponent>(NoOpComponent::Record{component->InputDim()});
  } else if (const auto* renorm = dynamic_cast<const BatchRenormComponent*>(component.get())) {
    const BatchRenormRecord record = renorm->ToRecord();
    if (record.training_begin) {
      Warn("Component '{}' has no statistics yet, and is exported with mean 0 and deviation 1", components[index].name);
    }
    if (!FitsBatchNorm(record)) return SplitIntoBiasAndScale(record, index, nodes, components);
    component = AsBatchNorm(record);
  }
}

}  // namespace

void ExportForKaldi(Nnet& nnet) {
  bool reverses = false;
  nnet.ForEach<SequenceReverseComponent>([&](int32_t, const Component&) { reverses = true; });
  const Mirror mirror(nnet);
  nnet.Edit([&](Nodes& nodes, Components& components) {
    mirror.Apply(nodes);
    RewriteDescriptors(nodes);
    for (size_t i = 0; i < components.size(); ++i) ReplaceComponent(i, nodes, components);
  });
  if (reverses) Log("The exported network needs whole utterances: give it a `frames_per_chunk` above the longest one");
}

}  // namespace doppio::nnet3
