#include "nnet3/model/edits.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "nnet3/component/affine.h"
#include "nnet3/component/batch-renorm.h"
#include "nnet3/model/export.h"
#include "nnet3/model/low-rank.h"
#include "nnet3/model/operations.h"
#include "nnet3/model/raw-model.h"

namespace doppio::nnet3 {
namespace {

using Nodes = std::vector<Node>;
using Components = std::vector<NamedComponent>;

std::string PatternOf(const ConfigLine& line) { return line.Find("name") != nullptr ? line.Get("name") : "*"; }

float GetWithin(const ConfigLine& line, std::string_view key, float low, float high = 3e38F) {
  const auto value = line.GetAs<float>(key);
  if (value < low) Fail("{}={:g} is out of range; it must be at least {:g}", key, value, low);
  if (value > high) Fail("{}={:g} is out of range; it must be at most {:g}", key, value, high);
  return value;
}

void ReportCount(const ConfigLine& line, int64_t count) {
  if (count == 0) return Warn("{} name={} changed nothing", line.keyword(), PatternOf(line));
  Log("{} changed {} components", line.keyword(), count);
}

// Calls change on the components of type T that the line's pattern names. It returns whether it did anything.
template <typename T, typename Change>
void ChangeMatching(const ConfigLine& line, Nnet& nnet, Change change) {
  int64_t count = 0;
  nnet.Edit([&](Nodes&, Components& components) {
    for (NamedComponent& named : components) {
      auto* typed = dynamic_cast<T*>(named.component.get());
      if (typed != nullptr && MatchesPattern(named.name, PatternOf(line)) && change(*typed, named)) ++count;
    }
  });
  ReportCount(line, count);
}

void SetDropoutProportion(const ConfigLine& line, Nnet& nnet) {
  line.AllowOnly({"name", "proportion"});
  const float proportion = GetWithin(line, "proportion", 0, 1);
  ChangeMatching<RandomComponent>(line, nnet,
                                  [&](RandomComponent& c, auto&) { return c.SetDropoutProportion(proportion); });
}

void SetRate(const ConfigLine& line, Nnet& nnet) {
  line.AllowOnly({"name", "learning-rate"});
  const float rate = GetWithin(line, "learning-rate", 0);
  ChangeMatching<UpdatableComponent>(line, nnet, [&](UpdatableComponent& c, auto&) {
    c.SetLearningRate(rate);
    return true;
  });
}

void SetRateFactor(const ConfigLine& line, Nnet& nnet) {
  line.AllowOnly({"name", "learning-rate-factor"});
  const float factor = GetWithin(line, "learning-rate-factor", 0);
  ChangeMatching<UpdatableComponent>(line, nnet, [&](UpdatableComponent& c, auto&) {
    c.learning().learning_rate_factor = factor;
    return true;
  });
}

void SetRenormLimits(const ConfigLine& line, Nnet& nnet) {
  line.AllowOnly({"name", "r-max", "d-max"});
  const RenormLimits limits{GetWithin(line, "r-max", 1), GetWithin(line, "d-max", 0)};
  ChangeMatching<BatchRenormComponent>(line, nnet, [&](BatchRenormComponent& c, auto&) {
    c.SetLimits(limits);
    return true;
  });
}

// The statistics become the moving ones, so the test-mode output stays the same and the ramp needs no warm-up.
void ConvertToBatchRenorm(const ConfigLine& line, Nnet& nnet) {
  line.AllowOnly({"name", "r-max", "d-max"});
  BatchRenormRecord settings;
  if (line.Find("r-max") != nullptr) settings.r_max = GetWithin(line, "r-max", 1);
  if (line.Find("d-max") != nullptr) settings.d_max = GetWithin(line, "d-max", 0);
  ChangeMatching<BatchNormComponent>(line, nnet, [&](BatchNormComponent& c, NamedComponent& named) {
    BatchRenormRecord record = settings;
    static_cast<BatchNormRecord&>(record) = c.ToRecord();
    record.test_mode = false;
    if (record.count > 0) record.warmup_minibatches = 0;
    auto renorm = std::make_unique<BatchRenormComponent>(record);
    renorm->AdoptStats();
    renorm->SetTestMode(c.test_mode());
    named.component = std::move(renorm);
    return true;
  });
}

void ConvertToFixedAffine(const ConfigLine& line, Nnet& nnet) {
  line.AllowOnly({"name"});
  ChangeMatching<AffineFamily>(line, nnet, [](AffineFamily& c, NamedComponent& named) {
    if (!IsPlainAffine(c)) return false;
    named.component = std::make_unique<FixedAffineComponent>(c.Settings());
    return true;
  });
}

void ReduceRankEdit(const ConfigLine& line, Nnet& nnet) {
  line.AllowOnly({"name", "rank"});
  line.Get("name");
  const auto rank = line.GetAs<int32_t>("rank");
  if (rank < 1) Fail("rank={} is out of range; it must be at least 1", rank);
  ChangeMatching<AffineFamily>(line, nnet, [&](AffineFamily& c, auto&) { return ReduceRank(rank, c); });
}

void ApplySvdEdit(const ConfigLine& line, Nnet& nnet) {
  line.AllowOnly({"name", "bottleneck-dim", "energy-threshold", "shrinkage-threshold"});
  SvdOptions options;
  if (line.Find("bottleneck-dim") != nullptr) options.bottleneck_dim = line.GetAs<int32_t>("bottleneck-dim");
  if (line.Find("energy-threshold") != nullptr) options.energy_threshold = GetWithin(line, "energy-threshold", 0, 1);
  if (line.Find("shrinkage-threshold") != nullptr)
    options.shrinkage_threshold = GetWithin(line, "shrinkage-threshold", 0);
  if (options.bottleneck_dim <= 0 && options.energy_threshold == 0)
    Fail("give a positive bottleneck-dim or energy-threshold");
  ReportCount(line, SplitAffines(line.Get("name"), options, nnet));
}

void RenameNode(const ConfigLine& line, Nnet& nnet) {
  line.AllowOnly({"old-name", "new-name"});
  const std::string& old_name = line.GetName("old-name");
  const std::string& new_name = line.GetName("new-name");
  if (nnet.FindNode(old_name) == nullptr) Fail("there is no node called '{}'", old_name);
  nnet.Edit([&](Nodes& nodes, Components&) {
    for (Node& node : nodes) {
      if (node.name == old_name) node.name = new_name;
      ForEachExpression(node.input, [&](Expression& e) {
        if (e.name == old_name) e.name = new_name;
      });
    }
  });
}

void RemoveOutputNodes(const ConfigLine& line, Nnet& nnet) {
  line.AllowOnly({"name"});
  const auto is_output = [](const Node& node) { return node.kind == Node::Kind::kOutput; };
  nnet.Edit([&](Nodes& nodes, Components&) {
    if (std::erase_if(nodes, [&](const Node& n) { return is_output(n) && MatchesPattern(n.name, line.Get("name")); }) ==
        0) {
      ReportCount(line, 0);
    }
    if (std::none_of(nodes.begin(), nodes.end(), is_output)) Fail("no output would remain");
  });
}

template <typename Item>
void KeepOnly(const std::vector<bool>& keep, std::vector<Item>& items) {
  std::vector<Item> kept;
  for (size_t i = 0; i < items.size(); ++i) {
    if (keep[i]) kept.push_back(std::move(items[i]));
  }
  items = std::move(kept);
}

void RemoveOrphanNodes(const ConfigLine& line, Nnet& nnet) {
  line.AllowOnly({"remove-orphan-inputs"});
  const bool inputs_too = line.Find("remove-orphan-inputs") != nullptr && line.GetAs<bool>("remove-orphan-inputs");
  std::vector<bool> keep = UsedNodes(nnet);
  for (size_t i = 0; i < keep.size(); ++i)
    keep[i] = keep[i] || (!inputs_too && nnet.nodes()[i].kind == Node::Kind::kInput);
  nnet.Edit([&](Nodes& nodes, Components&) { KeepOnly(keep, nodes); });
}

void RemoveOrphanComponents(const ConfigLine& line, Nnet& nnet) {
  line.AllowOnly({"remove-orphan-inputs"});
  const std::vector<bool> keep = UsedComponents(nnet);
  nnet.Edit([&](Nodes&, Components& components) { KeepOnly(keep, components); });
}

void RemoveOrphans(const ConfigLine& line, Nnet& nnet) {
  RemoveOrphanNodes(line, nnet);
  RemoveOrphanComponents(line, nnet);
}

struct Directive {
  std::string_view name;
  void (*apply)(const ConfigLine& line, Nnet& nnet);
};

constexpr std::array kDirectives{
    Directive{"apply-svd", ApplySvdEdit},
    Directive{"convert-to-batch-renorm", ConvertToBatchRenorm},
    Directive{"convert-to-fixed-affine", ConvertToFixedAffine},
    Directive{"reduce-rank", ReduceRankEdit},
    Directive{"remove-orphan-components", RemoveOrphanComponents},
    Directive{"remove-orphan-nodes", RemoveOrphanNodes},
    Directive{"remove-orphans", RemoveOrphans},
    Directive{"remove-output-nodes", RemoveOutputNodes},
    Directive{"rename-node", RenameNode},
    Directive{"set-batch-renorm-limits", SetRenormLimits},
    Directive{"set-dropout-proportion", SetDropoutProportion},
    Directive{"set-learning-rate", SetRate},
    Directive{"set-learning-rate-factor", SetRateFactor},
};

void ApplyEdit(const ConfigLine& line, Nnet& nnet) {
  std::vector<std::string_view> names;
  for (const Directive& directive : kDirectives) {
    if (directive.name == line.keyword()) return WithContext(directive.name, [&] { directive.apply(line, nnet); });
    names.push_back(directive.name);
  }
  Fail("unknown directive '{}'.{}", line.keyword(), DidYouMean(line.keyword(), names));
}

}  // namespace

void ApplyEdits(std::span<const ConfigLine> directives, Nnet& nnet) {
  for (const ConfigLine& line : directives) WithContext(line.location(), [&] { ApplyEdit(line, nnet); });
}

void ApplyEdits(std::string directives, Nnet& nnet) {
  std::replace(directives.begin(), directives.end(), ';', '\n');
  ApplyEdits(ParseConfigText(std::move(directives), FormatMessage("`edits`")), nnet);
}

void EditOptions::ApplyTo(Nnet& nnet) const {
  if (!nnet_config.empty()) ApplyConfig(ReadConfigFile(nnet_config), 0, nnet);
  if (learning_rate >= 0) SetLearningRate(learning_rate, nnet);
  if (scale != 1) Scale(scale, nnet);
  if (!edits_config.empty()) ApplyEdits(ReadConfigFile(edits_config), nnet);
  ApplyEdits(edits, nnet);
  if (prepare_for_test) PrepareForTest(nnet);
  if (export_kaldi) ExportForKaldi(nnet);
}

}  // namespace doppio::nnet3
