#include "nnet3/graph/node.h"

#include <array>

#include "base/error.h"
#include "base/text.h"
#include "nnet3/component/fields.h"

namespace doppio::nnet3 {
namespace {

int32_t GetDim(const ConfigLine& line, std::string_view key, int32_t least) {
  const auto value = line.GetAs<int32_t>(key);
  if (value < least || value > kMaxDim) {
    Fail("{}={} is out of range; it must be at least {} and at most {}", key, value, least, kMaxDim);
  }
  return value;
}

// All keys are required, but for an output's objective.
void CheckKeys(const ConfigLine& line, ConfigLine::Keys keys) {
  std::vector<std::string_view> required(keys);
  std::erase(required, "objective");
  line.AllowOnly({keys.begin(), keys.size()}, required);
}

bool IsQuadratic(const ConfigLine& line) {
  constexpr std::array<std::string_view, 2> kObjectives{"linear", "quadratic"};
  const std::string* objective = line.Find("objective");
  if (objective == nullptr || *objective == "linear") return false;
  if (*objective == "quadratic") return true;
  Fail("objective={} is not linear or quadratic.{}", Printable(*objective), DidYouMean(*objective, kObjectives));
}

[[noreturn]] void RefuseKeyword(std::string_view keyword) {
  if (keyword == "input" || keyword == "output" || keyword.ends_with("-layer") || keyword.ends_with("-component")) {
    Fail("'{}' is xconfig, not a config line; convert the file with nnet3-xconfig", keyword);
  }
  constexpr std::array<std::string_view, 5> kKeywords{"input-node", "component", "component-node", "dim-range-node",
                                                      "output-node"};
  Fail("unknown kind of line '{}'.{}", keyword, DidYouMean(keyword, kKeywords));
}

}  // namespace

Node ParseNode(const ConfigLine& line) {
  Node node{.location = line.location()};
  if (line.keyword() == "input-node") {
    CheckKeys(line, {"name", "dim"});
    node.dim = GetDim(line, "dim", 1);
  } else if (line.keyword() == "component-node") {
    CheckKeys(line, {"name", "component", "input"});
    node.kind = Node::Kind::kComponent;
    node.component_name = line.GetName("component");
    node.input = ParseDescriptor(line.Get("input"));
  } else if (line.keyword() == "dim-range-node") {
    CheckKeys(line, {"name", "input-node", "dim-offset", "dim"});
    node.kind = Node::Kind::kDimRange;
    node.input = {{.name = line.GetName("input-node")}};
    node.dim_offset = GetDim(line, "dim-offset", 0);
    node.dim = GetDim(line, "dim", 1);
  } else if (line.keyword() == "output-node") {
    CheckKeys(line, {"name", "input", "objective"});
    node.kind = Node::Kind::kOutput;
    node.input = ParseDescriptor(line.Get("input"));
    node.quadratic = IsQuadratic(line);
  } else {
    RefuseKeyword(line.keyword());
  }
  node.name = line.GetName("name");
  return node;
}

std::string ToString(const Node& node, std::string_view details) {
  switch (node.kind) {
    case Node::Kind::kInput:
      return fmt::format("input-node name={} dim={}", node.name, node.dim);
    case Node::Kind::kComponent:
      return fmt::format("component-node name={} component={} input={}{}", node.name, node.component_name,
                         ToString(node.input), details);
    case Node::Kind::kDimRange:
      return fmt::format("dim-range-node name={} input-node={} dim-offset={} dim={}", node.name, node.input[0].name,
                         node.dim_offset, node.dim);
    case Node::Kind::kOutput:
      break;
  }
  return fmt::format("output-node name={} input={}{} objective={}", node.name, ToString(node.input), details,
                     node.quadratic ? "quadratic" : "linear");
}

}  // namespace doppio::nnet3
