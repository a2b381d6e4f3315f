#include "nnet3/model/carried-state.h"

#include <utility>

#include "base/error.h"

namespace doppio::nnet3 {
namespace {

using Kind = Expression::Kind;

// Returns whether the map reads any carried node.
bool ReadPast(const std::vector<bool>& carried, Expression& map) {
  bool any = map.kind == Kind::kName && carried[map.node];
  if (any) map.name = PastName(map.name);
  for (Expression& arg : map.args) any |= ReadPast(carried, arg);
  return any;
}

void PreferPast(const std::vector<bool>& carried, Expression& part) {
  if (!part.IsMap()) {
    for (Expression& arg : part.args) PreferPast(carried, arg);
    return;
  }
  Expression past = part;
  if (ReadPast(carried, past)) part = {.kind = Kind::kFailover, .args = {std::move(past), part}};
}

void RoundInPlaceOfReplacing(int32_t chunk_frames, Node& node) {
  ForEachExpression(node.input, [&](Expression& e) {
    if (e.kind == Kind::kReplaceX || e.x_offset != 0 || (e.kind == Kind::kReplaceT && e.number != 0)) {
      Fail("{}: {} cannot be computed chunk after chunk with carried state", Describe(node), ToString(e));
    }
    if (e.kind != Kind::kReplaceT) return;
    e.kind = Kind::kRound;
    e.number = chunk_frames;
  });
}

}  // namespace

Nnet WithCarriedState(const Nnet& nnet, const std::vector<bool>& carried, int32_t chunk_frames) {
  Nnet result = nnet;
  result.Edit([&](std::vector<Node>& nodes, std::vector<NamedComponent>&) {
    std::vector<Node> added;
    for (int32_t index = 0; index < std::ssize(nodes); ++index) {
      Node& node = nodes[index];
      if (node.kind == Node::Kind::kDimRange) {
        Node past = node;
        past.name = PastName(node.name);
        if (ReadPast(carried, past.input[0])) added.push_back(std::move(past));
        continue;
      }
      RoundInPlaceOfReplacing(chunk_frames, node);
      for (Expression& part : node.input) PreferPast(carried, part);
      if (!carried[index]) continue;
      Expression both{.name = node.name, .node = index};
      PreferPast(carried, both);
      added.push_back({.kind = Node::Kind::kInput, .name = PastName(node.name), .dim = node.dim});
      added.push_back({.kind = Node::Kind::kOutput, .name = KeptName(node.name), .input = {std::move(both)}});
    }
    nodes.insert(nodes.end(), added.begin(), added.end());
  });
  return result;
}

}  // namespace doppio::nnet3
