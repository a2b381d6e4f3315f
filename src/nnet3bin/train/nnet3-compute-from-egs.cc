#include <algorithm>
#include <cmath>
#include <string>

#include "cudamatrix/cu-matrix.h"
#include "nnet3/model/raw-model.h"
#include "nnet3bin/common/context-flags.h"
#include "train/unscored-minibatch.h"

namespace doppio::nnet3bin {
namespace {

// Of the targets, only the frames matter.
Matrix OutputFor(const Example& example, const std::string& name, const nnet3::Pass& pass, nnet3::Executor& executor) {
  const NnetIo* targets = FindIo(example.io, name);
  if (targets == nullptr) Fail("it has no targets called '{}', which would give the frames to compute", name);
  const RowLayout layout(*targets);
  const train::UnscoredMinibatch minibatch(example.io, executor.nnet(), name, layout.times, layout.last_times);
  const Matrix arranged = Download(minibatch.Compute(executor, pass));
  Matrix output(static_cast<int32_t>(layout.rows.size()), arranged.cols());
  for (int32_t r = 0; r < output.rows(); ++r) {
    std::copy_n(arranged.Row(layout.rows[r]).begin(), output.cols(), output.Row(r).begin());
  }
  WithContext("the network's output", [&] { CheckFinite(output); });
  return output;
}

}  // namespace

void Nnet3ComputeFromEgs(CommandLine& cli) {
  cli.Usage(
      "Writes a network's output for each example. Normalization and dropout stay in the mode that the file gives.",
      "nnet3-compute-from-egs --apply-exp=true final.raw ark:egs.ark ark:posteriors.ark");
  bool apply_exp = false;
  std::string output_name = "output";
  cli.Add(apply_exp, "apply-exp", "Write exp() of the output");
  cli.Add(output_name, "output-name", "The output node to compute");
  AddDeviceFlags(cli);
  cli.Ignore("binary", true);
  const auto [model, examples, matrices] = cli.Parse("nnet-in", "egs-rspecifier", "matrix-wspecifier");

  const Nnet nnet = ReadNnet(model);
  WithContext(model, [&] { nnet.NodeIndex(output_name, nnet3::Node::Kind::kOutput); });
  const nnet3::FrozenNnet frozen(nnet);
  nnet3::Executor executor(frozen);
  int64_t position = 0;
  const auto compute = [&](const std::string&, const Example& example) {
    Matrix output = OutputFor(example, output_name, {.random = RandomStream(position++)}, executor);
    if (apply_exp) {
      for (float& x : output.values()) x = std::exp(x);
    }
    return output;
  };
  MapTable<Example, Matrix>(examples, matrices, "example", compute);
}

}  // namespace doppio::nnet3bin
