#include "nnet3/graph/stages.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace doppio::nnet3 {
namespace {

struct Edge {
  int32_t source = 0;
  bool optional = false;  // Under IfDefined, or the first choice of a Failover.
  int32_t shift = 0;
};

using Edges = std::vector<std::vector<Edge>>;  // For each node, what it reads.

void AddEdges(const Expression& e, int32_t shift, bool optional, std::vector<Edge>& edges) {
  using Kind = Expression::Kind;
  if (e.kind == Kind::kName) edges.push_back({e.node, optional, shift});
  for (const Expression& arg : e.args) {
    const bool may_be_missing = e.kind == Kind::kIfDefined || (e.kind == Kind::kFailover && &arg == e.args.data());
    AddEdges(arg, shift + (e.kind == Kind::kOffset ? e.number : 0), optional || may_be_missing, edges);
  }
}

Edges FindEdges(const std::vector<Node>& nodes, const std::vector<InputPattern>& patterns) {
  Edges edges(nodes.size());
  for (size_t n = 0; n < nodes.size(); ++n) {
    for (const int32_t offset : patterns[n].window ? std::vector<int32_t>{0} : patterns[n].offsets) {
      const std::vector<int32_t>& optional = patterns[n].optional_offsets;
      const bool may_be_missing = std::count(optional.begin(), optional.end(), offset) > 0;
      for (const Expression& part : nodes[n].input) AddEdges(part, offset, may_be_missing, edges[n]);
    }
  }
  return edges;
}

// Appends the unvisited nodes that `start` leads to, each after all those that it leads to. Without recursion, since a
// network may be very deep.
void PostOrder(const std::vector<std::vector<int32_t>>& next, int32_t start, std::vector<bool>& visited,
               std::vector<int32_t>& order) {
  if (visited[start]) return;
  visited[start] = true;
  std::vector<std::pair<int32_t, size_t>> stack{{start, 0}};
  while (!stack.empty()) {
    const auto [node, taken] = stack.back();
    if (taken == next[node].size()) {
      order.push_back(node);
      stack.pop_back();
      continue;
    }
    ++stack.back().second;
    const int32_t successor = next[node][taken];
    if (!visited[successor]) stack.emplace_back(successor, 0);
    visited[successor] = true;
  }
}

// The strongly connected components over the edges that `keep` accepts, sources first (Kosaraju's algorithm).
std::vector<Stage> Components(const Edges& edges, FunctionRef<bool(const Edge&)> keep) {
  const auto size = static_cast<int32_t>(edges.size());
  std::vector<std::vector<int32_t>> sources(size);
  std::vector<std::vector<int32_t>> readers(size);
  for (int32_t node = 0; node < size; ++node) {
    for (const Edge& edge : edges[node]) {
      if (!keep(edge)) continue;
      sources[node].push_back(edge.source);
      readers[edge.source].push_back(node);
    }
  }
  std::vector<bool> visited(size);
  std::vector<int32_t> order;
  for (int32_t node = size - 1; node >= 0; --node) PostOrder(readers, node, visited, order);
  visited.assign(size, false);
  std::vector<Stage> stages;
  for (auto node = order.rbegin(); node != order.rend(); ++node) {
    Stage stage;
    PostOrder(sources, *node, visited, stage.nodes);
    if (stage.nodes.empty()) continue;
    std::sort(stage.nodes.begin(), stage.nodes.end());
    stage.recurrent = stage.nodes.size() > 1 || std::count(sources[*node].begin(), sources[*node].end(), *node) > 0;
    stages.push_back(std::move(stage));
  }
  return stages;
}

[[noreturn]] void RefuseCycle(const std::vector<Node>& nodes, const Stage& cycle, std::string_view fault) {
  std::vector<std::string> names;
  for (const int32_t node : cycle.nodes) names.push_back(nodes[node].name);
  Fail("{}: the cycle through {} {}", Describe(nodes[cycle.nodes[0]]), Printable(Join(names, ", "), 400), fault);
}

// Whether some cycle's shifts, times the sign, add up to 0 or more. Bellman and Ford's algorithm finds cycles of
// positive length, so each edge counts slightly more than its shift.
bool HasCycleToward(int64_t sign, const Edges& edges, const Stage& stage) {
  const int64_t size = std::ssize(stage.nodes);
  std::vector<int64_t> longest(size);
  for (int64_t round = 0; round <= size; ++round) {
    bool changed = false;
    for (int64_t i = 0; i < size; ++i) {
      for (const Edge& edge : edges[stage.nodes[i]]) {
        const auto source = std::lower_bound(stage.nodes.begin(), stage.nodes.end(), edge.source);
        if (source == stage.nodes.end() || *source != edge.source) continue;
        const int64_t length = longest[source - stage.nodes.begin()] + sign * edge.shift * (size + 1) + 1;
        changed = changed || length > longest[i];
        longest[i] = std::max(longest[i], length);
      }
    }
    if (!changed) return false;
  }
  return true;
}

void CheckRecurrence(const std::vector<Node>& nodes, const std::vector<InputPattern>& patterns, const Edges& edges,
                     const Stage& stage) {
  bool ends = false;
  for (const int32_t node : stage.nodes) {
    if (patterns[node].window) RefuseCycle(nodes, stage, "holds a component that reads a window of frames");
    for (const Edge& edge : edges[node]) {
      ends = ends || (!edge.optional && !std::binary_search(stage.nodes.begin(), stage.nodes.end(), edge.source));
    }
  }
  if (HasCycleToward(1, edges, stage) && HasCycleToward(-1, edges, stage)) {
    RefuseCycle(nodes, stage, "has time offsets that cancel, so a frame depends on itself");
  }
  if (!ends) RefuseCycle(nodes, stage, "never ends, because all its inputs from outside are optional");
}

}  // namespace

std::vector<Stage> FindStages(const std::vector<Node>& nodes, const std::vector<InputPattern>& patterns) {
  const Edges edges = FindEdges(nodes, patterns);
  for (const Stage& stage : Components(edges, [](const Edge& edge) { return edge.shift == 0; })) {
    if (stage.recurrent) RefuseCycle(nodes, stage, "has no time offset, so a frame depends on itself");
  }
  for (const Stage& stage : Components(edges, [](const Edge& edge) { return !edge.optional; })) {
    if (stage.recurrent) RefuseCycle(nodes, stage, "has no first frame; put IfDefined(...) around the recurrent input");
  }
  std::vector<Stage> stages = Components(edges, [](const Edge&) { return true; });
  for (const Stage& stage : stages) {
    if (stage.recurrent) CheckRecurrence(nodes, patterns, edges, stage);
  }
  return stages;
}

}  // namespace doppio::nnet3
