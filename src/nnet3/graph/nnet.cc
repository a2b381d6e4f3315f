#include "nnet3/graph/nnet.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "base/error.h"
#include "base/text.h"
#include "nnet3/component/fields.h"
#include "nnet3/graph/stages.h"

namespace doppio {
namespace {

constexpr int64_t kMaxReach = 200000;
constexpr int64_t kMaxModulus = 1000;

class NameIndex {
 public:
  template <typename Item>
  NameIndex(const std::vector<Item>& items, std::string_view kind) : kind_(kind) {
    for (const Item& item : items) {
      if (!index_.emplace(item.name, names_.size()).second) {
        Fail("{}{}the {} '{}' is defined twice", item.location, item.location.empty() ? "" : ": ", kind, item.name);
      }
      names_.push_back(item.name);
    }
  }

  int32_t operator[](std::string_view name) const {
    const auto found = index_.find(name);
    if (found == index_.end()) Fail("there is no {} called '{}'.{}", kind_, name, DidYouMean(name, names_));
    return found->second;
  }

 private:
  std::string_view kind_;
  std::vector<std::string_view> names_;
  std::unordered_map<std::string_view, int32_t> index_;
};

void LinkExpression(const std::vector<nnet3::Node>& nodes, const NameIndex& names, nnet3::Expression& e) {
  if (e.kind == nnet3::Expression::Kind::kName) {
    e.node = names[e.name];
    const nnet3::Node& source = nodes[e.node];
    if (source.kind == nnet3::Node::Kind::kOutput) Fail("it reads '{}', but an output node cannot be read", e.name);
    e.dim = source.dim;
    e.first_col = source.dim_offset;
    if (source.kind == nnet3::Node::Kind::kDimRange) e.node = source.input[0].node;
  }
  for (const nnet3::Expression& arg : e.args) {
    e.dim = e.args[0].dim;
    if (arg.dim != e.dim)
      Fail("the operands of {} have dimensions {} and {}", Printable(nnet3::ToString(e), 200), e.dim, arg.dim);
  }
}

void LinkDimRange(const std::vector<nnet3::Node>& nodes, const NameIndex& names, nnet3::Node& node) {
  nnet3::Expression& input = node.input[0];
  input.node = names[input.name];
  const nnet3::Node& source = nodes[input.node];
  if (source.kind != nnet3::Node::Kind::kInput && source.kind != nnet3::Node::Kind::kComponent) {
    Fail("its input-node '{}' must be an input or component node", source.name);
  }
  if (node.dim_offset + node.dim > source.dim) {
    Fail("dim-offset={} and dim={} go past the dimension {} of '{}'", node.dim_offset, node.dim, source.dim,
         source.name);
  }
}

int32_t TotalDim(const nnet3::Descriptor& descriptor) {
  int64_t dim = 0;
  for (const nnet3::Expression& part : descriptor) dim += part.dim;
  if (dim > kMaxDim) Fail("its input has dimension {}, and the limit is {}", dim, kMaxDim);
  return static_cast<int32_t>(dim);
}

void CheckInputDim(const nnet3::Node& node, const NamedComponent& named) {
  const int32_t dim = TotalDim(node.input);
  if (dim == named.component->InputDim()) return;
  std::vector<int32_t> parts;
  for (const nnet3::Expression& part : node.input) parts.push_back(part.dim);
  Fail("{} has dimension {}{}, but component '{}'{} takes {}", Printable(nnet3::ToString(node.input), 200), dim,
       parts.size() > 1 ? fmt::format(" ({})", Printable(Join(parts, " + "))) : "", named.name,
       named.location.empty() ? "" : fmt::format(" ({})", named.location), named.component->InputDim());
}

int64_t LargestShift(const std::vector<nnet3::Expression>& expressions) {
  int64_t largest = 0;
  for (const nnet3::Expression& e : expressions) {
    const bool shifts = e.kind == nnet3::Expression::Kind::kOffset || e.kind == nnet3::Expression::Kind::kRound ||
                        e.kind == nnet3::Expression::Kind::kReplaceT;
    largest = std::max(largest, LargestShift(e.args) + (shifts ? std::abs(e.number) : 0));
  }
  return largest;
}

int64_t LargestShift(const InputPattern& pattern) {
  int32_t largest = pattern.window ? pattern.window->period : 0;
  for (const int32_t offset : pattern.offsets) largest = std::max(largest, std::abs(offset));
  return largest;
}

}  // namespace

std::string Describe(const nnet3::Node& node) {
  return fmt::format("{}{}node '{}'", node.location, node.location.empty() ? "" : ": ", node.name);
}

Nnet::Nnet(const Nnet& other)
    : nodes_(other.nodes_),
      patterns_(other.patterns_),
      stages_(other.stages_),
      reach_(other.reach_),
      modulus_(other.modulus_) {
  for (const NamedComponent& named : other.components_) {
    components_.push_back({named.name, named.component->Clone(), named.location});
  }
}

void Nnet::Edit(FunctionRef<void(std::vector<nnet3::Node>&, std::vector<NamedComponent>&)> edit) {
  edit(nodes_, components_);
  Link();
}

void Nnet::Link() {
  const NameIndex node_names(nodes_, "node");
  const NameIndex component_names(components_, "component");
  const auto for_each = [&](nnet3::Node::Kind kind, FunctionRef<void(nnet3::Node&)> link) {
    for (nnet3::Node& node : nodes_) {
      if (node.kind == kind) WithContext(Describe(node), [&] { link(node); });
    }
  };
  const auto link_input = [&](nnet3::Node& node) {
    nnet3::ForEachExpression(node.input, [&](nnet3::Expression& e) { LinkExpression(nodes_, node_names, e); });
  };
  for_each(nnet3::Node::Kind::kComponent, [&](nnet3::Node& node) {
    node.component = component_names[node.component_name];
    node.dim = component(node.component).OutputDim();
  });
  for_each(nnet3::Node::Kind::kDimRange, [&](nnet3::Node& node) { LinkDimRange(nodes_, node_names, node); });
  for_each(nnet3::Node::Kind::kComponent, [&](nnet3::Node& node) {
    link_input(node);
    CheckInputDim(node, components_[node.component]);
  });
  for_each(nnet3::Node::Kind::kOutput, [&](nnet3::Node& node) {
    link_input(node);
    node.dim = TotalDim(node.input);
  });

  patterns_.clear();
  int64_t reach = 0;
  int64_t modulus = 1;
  for (const nnet3::Node& node : nodes_) {
    patterns_.push_back(node.kind == nnet3::Node::Kind::kComponent ? component(node.component).Pattern()
                                                                   : InputPattern());
    reach += LargestShift(node.input) + LargestShift(patterns_.back());
    modulus = std::lcm(modulus, nnet3::Modulus(node.input));
    if (reach > kMaxReach) Fail("{}: the time offsets add up to more than {} frames", Describe(node), kMaxReach);
    if (modulus > kMaxModulus) Fail("{}: Round and Switch give a period above {} frames", Describe(node), kMaxModulus);
  }
  reach_ = static_cast<int32_t>(reach);
  modulus_ = static_cast<int32_t>(modulus);
  stages_ = nnet3::FindStages(nodes_, patterns_);
}

const nnet3::Node* Nnet::FindNode(std::string_view name) const {
  const auto node = std::find_if(nodes_.begin(), nodes_.end(), [&](const nnet3::Node& n) { return n.name == name; });
  return node == nodes_.end() ? nullptr : &*node;
}

int32_t Nnet::NodeIndex(std::string_view name, nnet3::Node::Kind kind) const {
  const nnet3::Node* node = FindNode(name);
  if (node != nullptr && node->kind == kind) return static_cast<int32_t>(node - nodes_.data());
  std::vector<std::string> names;
  for (const nnet3::Node& other : nodes_) {
    if (other.kind == kind) names.push_back("'" + other.name + "'");
  }
  Fail("the network has no {} called '{}'; it has {}", kind == nnet3::Node::Kind::kInput ? "input" : "output",
       Printable(name), names.empty() ? "none" : Join(names, ", "));
}

}  // namespace doppio
