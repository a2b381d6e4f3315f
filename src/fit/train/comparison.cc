#include "fit/train/comparison.h"

#include "nnet3/model/operations.h"

namespace doppio::fit {

Nnet PartlyTuned(const Nnet& original, const Nnet& tuned, float share) {
  Nnet result = original;
  Scale(1 - share, result);
  Add(share, tuned, result);
  return result;
}

Comparison KeepBetterModel(const InitialModel& initial, bool may_restore_graph,
                           FunctionRef<Evaluated(const recognizer::ModelParts&)> evaluate,
                           recognizer::WholeModel& model, Evaluated& result) {
  if (!initial.graph.left || initial.has_new_input || result.rate.words == 0) return {};
  Evaluated before = evaluate(initial);
  Comparison comparison{fmt::format("{:.1f}% word error rate before and {:.1f}% after, on {} validation words",
                                    before.Percent(), result.Percent(), result.rate.words),
                        result.Percent() > before.Percent()};
  if (!comparison.worse || !initial.IsPreserved()) return comparison;

  recognizer::ModelParts untuned = model;
  untuned.model = initial.model;
  Evaluated with_new_graph = evaluate(untuned);
  if (may_restore_graph && with_new_graph.Percent() > before.Percent()) {
    comparison.text += ". The original model is kept, with its graph";
    comparison.restored_graph = true;
    model = initial;
    result = std::move(before);
  } else if (with_new_graph.Percent() < result.Percent()) {
    comparison.text +=
        fmt::format(". The original network is kept, which has {:.1f}% with the new graph", with_new_graph.Percent());
    model.model = initial.model;
    result = std::move(with_new_graph);
  }
  return comparison;
}

}  // namespace doppio::fit
