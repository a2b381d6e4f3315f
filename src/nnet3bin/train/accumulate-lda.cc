#include "nnet3bin/train/accumulate-lda.h"

#include "chain/numerator.h"
#include "cudamatrix/cu-matrix.h"
#include "nnet3/model/raw-model.h"
#include "train/chain/chain-example.h"
#include "train/lda-stats.h"
#include "train/unscored-minibatch.h"

namespace doppio::nnet3bin {
namespace {

// The frames of "output", and the classes of their time-major rows.
struct LabelledFrames {
  std::vector<int32_t> times;
  std::vector<int32_t> last_times;
  io::Posterior classes;
  int32_t num_classes = 0;
};

std::span<const NnetIo> EntriesOf(const Example& example) { return example.io; }
std::span<const NnetIo> EntriesOf(const train::ChainExample& example) { return example.inputs; }

LabelledFrames FramesOf(const Example& example) {
  const NnetIo* output = FindIo(example.io, "output");
  if (output == nullptr) Fail("it has no entry called 'output'");
  const RowLayout layout(*output);
  const Matrix weights = layout.Arrange(output->features);
  LabelledFrames frames{layout.times, layout.last_times, io::Posterior(weights.rows()), weights.cols()};
  for (int32_t row = 0; row < weights.rows(); ++row) {
    for (int32_t label = 0; label < weights.cols(); ++label) {
      if (weights(row, label) != 0) frames.classes[row].emplace_back(label, weights(row, label));
    }
  }
  return frames;
}

LabelledFrames FramesOf(const train::ChainExample& example) {
  const train::ChainOutput& output = example.outputs[0];
  const chain::Supervision& supervision = output.supervision;
  const int32_t num_frames = supervision.MaxFrames();
  LabelledFrames frames{nnet3::Times(output.first_t, num_frames, output.t_step), output.LastTimes(),
                        io::Posterior(supervision.TotalFrames()), supervision.label_dim};
  if (supervision.alignment_pdfs.size() == frames.classes.size()) {
    for (int32_t t = 0; t < num_frames; ++t) frames.classes[t] = {{supervision.alignment_pdfs[t], supervision.weight}};
    return frames;
  }
  chain::Numerator numerator;
  for (int32_t n = 0; n < supervision.NumSequences(); ++n) {
    std::vector<int32_t> pdfs;
    numerator.ListPdfs(supervision.sequences[n].graph, pdfs);
    Matrix posteriors(num_frames, static_cast<int32_t>(pdfs.size()));
    numerator.Compute(supervision.sequences[n], supervision.end_to_end, pdfs, posteriors.values());
    for (int32_t t = 0; t < num_frames; ++t) {
      auto& classes = frames.classes[t * supervision.NumSequences() + n];
      for (int32_t k = 0; k < posteriors.cols(); ++k) {
        if (posteriors(t, k) != 0) classes.emplace_back(pdfs[k], supervision.weight * posteriors(t, k));
      }
    }
  }
  return frames;
}

template <typename Eg>
void AccumulateLda(CommandLine& cli) {
  float rand_prune = 0;
  bool binary = true;
  cli.Add(rand_prune, "rand-prune", "Round smaller weights at random to this or to 0, which saves time").AtLeast(0);
  cli.Add(binary, "binary", "Write in binary form");
  const auto [model, examples, stats_file] = cli.Parse("nnet-in", "egs-rspecifier", "lda-stats-out");

  const Nnet nnet = ReadNnet(model);
  Output output(stats_file);
  nnet3::Executor executor(nnet);
  train::LdaStats stats(rand_prune);
  Tally tally(examples, "examples");
  for (const io::TableEntry<Eg>& entry : io::TableReader<Eg>(examples)) {
    WithContext(examples + ": example", entry.key, [&] {
      const LabelledFrames frames = FramesOf(entry.value);
      const train::UnscoredMinibatch minibatch(EntriesOf(entry.value), nnet, "output", frames.times, frames.last_times);
      stats.Add(Download(minibatch.Compute(executor)), frames.classes, frames.num_classes);
    });
    tally.Done();
  }
  tally.Finish();
  output.CommitObject(stats, binary);
}

}  // namespace

void AccumulateFrameLda(CommandLine& cli) { AccumulateLda<Example>(cli); }
void AccumulateChainLda(CommandLine& cli) { AccumulateLda<train::ChainExample>(cli); }

}  // namespace doppio::nnet3bin
