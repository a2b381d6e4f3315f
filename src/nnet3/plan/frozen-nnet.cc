#include "nnet3/plan/frozen-nnet.h"

#include "nnet3/component/column-groups.h"
#include "nnet3/component/gru.h"
#include "nnet3/component/lstm.h"
#include "nnet3/component/nonlinearity.h"

namespace doppio::nnet3 {
namespace {

template <typename... Types>
bool IsAnyOf(const Component& component) {
  return (... || (dynamic_cast<const Types*>(&component) != nullptr));
}

}  // namespace

FrozenNnet::FrozenNnet(const Nnet& nnet, const Nnet& original)
    : nnet_(nnet), packed_(nnet.NumComponents()), sensitive_(nnet.NumComponents()) {
  std::vector<bool> uneven(original.nodes().size());
  for (bool changed = true; changed;) {
    changed = false;
    for (const Stage& stage : original.stages()) {
      for (const int32_t index : stage.nodes) {
        const Node& node = original.nodes()[index];
        bool is_uneven = node.kind == Node::Kind::kInput || original.PatternOf(index).window.has_value();
        ForEachExpression(node.input, [&](const Expression& e) { is_uneven |= e.node >= 0 && uneven[e.node]; });
        if (!is_uneven || uneven[index]) continue;
        if (node.component >= 0) {
          sensitive_[node.component] = true;
          if (IsAnyOf<Nonlinearity, PnormComponent, LstmNonlinearityComponent, GruNonlinearityComponent,
                      OutputGruNonlinearityComponent>(original.component(node.component))) {
            continue;
          }
        }
        uneven[index] = changed = true;
      }
    }
  }
}

}  // namespace doppio::nnet3
