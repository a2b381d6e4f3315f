// Small training jobs that run on either device.
#pragma once

#include <functional>
#include <string>

#include "chain/paths.h"
#include "cudamatrix/device/gpu.h"
#include "support/data.h"
#include "support/networks.h"
#include "support/printed.h"
#include "train/chain/chain-objective.h"
#include "train/frame-objective.h"
#include "train/trainer.h"

namespace doppio::testing {

inline constexpr int32_t kClasses = 30;

struct Job {
  std::function<Nnet()> network;
  int32_t context = 2;
  int32_t subsampling = 1;
  bool chain = false;
  bool unequal = false;
  TrainerOptions options = {.fixed_coins = "stats,deriv-stats,self-repair,constraint,out-of-range"};
  int32_t sequences = 16;
  int32_t outputs = 6;
  float input_scale = 1;
  int32_t steps = 4;
  bool round_lengths = false;
  std::function<void(int32_t step, Job&, Nnet&)> before_step;

  int32_t OutputsOf(int32_t n) const { return unequal ? outputs - n % 3 : outputs; }

  NnetIo Input(int32_t dim, int32_t step) const {
    NnetIo input{"input"};
    for (int32_t n = 0; n < sequences; ++n) {
      for (int32_t t = -context; t <= (OutputsOf(n) - 1) * subsampling + context; ++t) input.indexes.push_back({n, t});
    }
    Matrix features = GaussianMatrix(static_cast<int32_t>(input.indexes.size()), dim, step);
    for (float& value : features.values()) value *= input_scale;
    input.features = features;
    return input;
  }

  NnetIo Labels(int32_t dim, int32_t step) const {
    NnetIo output{"output"};
    io::SparseMatrix labels(dim);
    Random random(step);
    for (int32_t n = 0; n < sequences; ++n) {
      for (int32_t o = 0; o < OutputsOf(n); ++o) {
        output.indexes.push_back({n, o * subsampling});
        labels.Add(random.Integer(0, dim - 1), 1);
        labels.EndRow();
      }
    }
    output.features = labels;
    return output;
  }

  train::ChainOutput Transcripts(const Fst& den_fst) const {
    train::ChainOutput output{.t_step = subsampling, .supervision = {.label_dim = kClasses, .end_to_end = true}};
    for (int32_t n = 0; n < sequences; ++n) {
      Fst graph = den_fst;  // Some of the denominator's paths.
      for (Fst::State& state : graph.states) state.arcs.erase(state.arcs.begin() + n % 3);
      for (Fst::State& state : graph.states) state.final = 0;
      output.supervision.sequences.push_back({graph, OutputsOf(n)});
    }
    return output;
  }
};

struct Outcome {
  Vector change;
  double objective = 0;
  std::string model;
  cudamatrix::GpuCounts last_step;
};

inline Outcome Train(Job job) {
  Nnet nnet = job.network();
  const int32_t input_dim = nnet.FindNode("input")->dim;
  Random random(1);
  const Fst den_fst = RandomCyclicGraph(random, 40, kClasses);
  train::ChainObjective objective(
      {.lf_mmi = {.l2_regularize = 1e-3F, .leaky_hmm_coefficient = 0.1F, .xent_regularize = 0.1F},
       .round_lengths = job.round_lengths},
      chain::DenominatorGraph(den_fst));
  Arena scratch;
  Trainer trainer(job.options, nnet);
  const Nnet start = nnet;
  Outcome outcome;
  for (int32_t step = 0; step < job.steps; ++step) {
    if (job.before_step) job.before_step(step, job, nnet);
    const cudamatrix::GpuCounts before = ActiveGpu() != nullptr ? ActiveGpu()->Counts() : cudamatrix::GpuCounts();
    const NnetIo input = job.Input(input_dim, step);
    trainer.Train(
        job.chain ? *objective.MakeMinibatch("m", {{input}, {job.Transcripts(den_fst)}}, nnet)
                  : *MakeFrameMinibatch("m", {{input, job.Labels(nnet.FindNode("output")->dim, step)}}, nnet, scratch));
    const cudamatrix::GpuCounts after = ActiveGpu() != nullptr ? ActiveGpu()->Counts() : cudamatrix::GpuCounts();
    outcome.last_step = {.kernels = after.kernels - before.kernels,
                         .submissions = after.submissions - before.submissions,
                         .captures = after.captures - before.captures,
                         .convolutions = after.convolutions - before.convolutions,
                         .waits = after.waits - before.waits,
                         .allocations = after.allocations - before.allocations};
  }
  outcome.change = ParameterChange(start, nnet);
  for (const Score& score : trainer.totals()) outcome.objective += (score.objective + score.l2) / score.weight;
  outcome.model = Serialized(nnet, false);
  return outcome;
}

inline Job Tdnnf(TdnnfShape shape = {}, bool chain = false) {
  shape.dim = 52;  // Narrower inputs are spliced by copying.
  shape.bottleneck = 48;
  shape.linear_keys = "orthonormal-constraint=-1";
  std::string config = shape.Config();
  if (chain) config.insert(config.rfind(" input=softmax"), " input=final\noutput-node name=output-xent");
  return {[=] { return NnetFromConfigText(config); }, shape.Context(), 3, chain};
}

}  // namespace doppio::testing
