#include "made-up-training.h"

#include <cmath>

#include "base/integer-math.h"
#include "nnet3/model/raw-model.h"
#include "train/frame-objective.h"

namespace doppio {
namespace {

constexpr int32_t kSubsampling = 3;

NnetIo Features(int32_t dim, int32_t context, int32_t sequences, int32_t outputs, Random& random) {
  NnetIo input{"input"};
  for (int32_t n = 0; n < sequences; ++n) {
    for (int32_t t = -context; t <= (outputs - 1) * kSubsampling + context; ++t) input.indexes.push_back({n, t});
  }
  Matrix features(static_cast<int32_t>(input.indexes.size()), dim);
  for (float& value : features.values()) value = random.Gaussian();
  input.features = features;
  return input;
}

NnetIo Labels(int32_t classes, int32_t sequences, int32_t outputs, Random& random) {
  NnetIo output{"output"};
  io::SparseMatrix labels(classes);
  for (int32_t n = 0; n < sequences; ++n) {
    for (int32_t o = 0; o < outputs; ++o) {
      output.indexes.push_back({n, o * kSubsampling});
      labels.Add(random.Integer(0, classes - 1), 1);
      labels.EndRow();
    }
  }
  output.features = labels;
  return output;
}

Fst Denominator(int32_t classes, Random& random) {
  constexpr int32_t kStates = 4000;
  constexpr int32_t kArcsOfAState = 12;
  Fst graph{0, std::vector<Fst::State>(kStates)};
  for (int32_t state = 0; state < kStates; ++state) {
    graph.states[state].final = 1;
    for (int32_t i = 0; i < kArcsOfAState; ++i) {
      const int32_t label = random.Integer(1, classes);
      const int32_t next = i == 0 ? state : random.Integer(0, kStates - 1);
      graph.AddArc(state, {label, label, std::log(float{kArcsOfAState}), next});
    }
  }
  return graph;
}

// A random walk through the denominator, which may stay in each state by its first arc.
Fst Transcript(const Fst& denominator, int32_t length, Random& random) {
  Fst graph{0, std::vector<Fst::State>(length + 1)};
  for (int32_t i = 0, state = 0; i < length; ++i) {
    const std::vector<Arc>& arcs = denominator.states[state].arcs;
    const Arc& onward = arcs[random.Integer(1, static_cast<int32_t>(arcs.size()) - 1)];
    graph.AddArc(i, {arcs[0].ilabel, arcs[0].olabel, arcs[0].weight, i});
    graph.AddArc(i, {onward.ilabel, onward.olabel, onward.weight, i + 1});
    state = onward.next;
  }
  graph.states[length].final = 0;
  return graph;
}

}  // namespace

MadeUpTraining::MadeUpTraining(const TrainerOptions& options, const std::string& config, int32_t context,
                               int32_t sequences, int32_t frames) {
  ApplyConfig(ReadConfigFile(config), 0, nnet_);
  const int32_t classes = nnet_.OutputDim("output");
  const int32_t outputs = CeilDiv(frames, kSubsampling);
  Random random(0);
  const NnetIo input = Features(nnet_.InputDim("input"), context, sequences, outputs, random);
  if (nnet_.FindNode("output-xent") == nullptr) {
    minibatch_ = MakeFrameMinibatch("made up", {{input, Labels(classes, sequences, outputs, random)}}, nnet_, scratch_);
  } else {
    const Fst denominator = Denominator(classes, random);
    objective_.emplace(train::ChainObjectiveOptions{.lf_mmi = {.leaky_hmm_coefficient = 0.1F, .xent_regularize = 0.1F}},
                       chain::DenominatorGraph(denominator));
    train::ChainOutput output{.t_step = kSubsampling, .supervision = {.label_dim = classes, .end_to_end = true}};
    for (int32_t n = 0; n < sequences; ++n)
      output.supervision.sequences.push_back({Transcript(denominator, outputs / 2, random), outputs});
    minibatch_ = objective_->MakeMinibatch("made up", {{input}, {output}}, nnet_);
  }
  trainer_.emplace(options, nnet_);
}

}  // namespace doppio
