#include "nnet3/graph/reversal.h"

#include <algorithm>

#include "nnet3/component/sequence-reverse.h"

namespace doppio::nnet3 {

std::vector<int32_t> FindOpenReversals(const Nnet& nnet) {
  std::vector<int32_t> reversals(nnet.nodes().size(), -1);
  for (const Stage& stage : nnet.stages()) {
    int32_t open = -1;
    for (const int32_t node : stage.nodes) {
      if (nnet.PatternOf(node).offsets.empty() && !nnet.PatternOf(node).window) continue;  // It reads nothing.
      ForEachExpression(nnet.nodes()[node].input, [&](const Expression& e) {
        if (e.kind == Expression::Kind::kName) open = std::max(open, reversals[e.node]);
      });
    }
    const int32_t component = nnet.nodes()[stage.nodes[0]].component;  // A reversal is never in a recurrence.
    if (component >= 0 && nnet.component(component).Type() == SequenceReverseComponent::kType) {
      open = open < 0 ? stage.nodes[0] : -1;
    }
    for (const int32_t node : stage.nodes) reversals[node] = open;
  }
  return reversals;
}

}  // namespace doppio::nnet3
