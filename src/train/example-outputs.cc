#include "train/example-outputs.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "cudamatrix/cu-matrix.h"
#include "io/map-table.h"
#include "nnet3/model/raw-model.h"
#include "train/unscored-minibatch.h"

namespace doppio {
namespace {

// Of the targets, only the frames matter.
Matrix OutputFor(const Example& example, const std::string& name, const Pass& pass, Executor& executor) {
  const NnetIo* targets = FindIo(example.io, name);
  if (targets == nullptr) Fail("it has no targets called '{}', which would give the frames to compute", name);
  const RowLayout layout(*targets);
  const UnscoredMinibatch minibatch(example.io, executor.nnet(), name, layout.times, layout.last_times);
  const Matrix arranged = Download(minibatch.Compute(executor, pass));
  Matrix output(static_cast<int32_t>(layout.rows.size()), arranged.cols());
  for (int32_t r = 0; r < output.rows(); ++r) {
    std::copy_n(arranged.Row(layout.rows[r]).begin(), output.cols(), output.Row(r).begin());
  }
  WithContext("the network's output", [&] { CheckFinite(output); });
  return output;
}

}  // namespace

void ExampleOutputOptions::Declare(Flags& flags) {
  flags.Add(apply_exp, "apply-exp", "Write exp() of the output");
  flags.Add(output_name, "output-name", "The output node to compute");
}

void WriteExampleOutputs(const ExampleOutputOptions& options, const std::string& model_rxfilename,
                         const std::string& examples_rspecifier, const std::string& wspecifier) {
  const Nnet nnet = ReadNnet(model_rxfilename);
  WithContext(model_rxfilename, [&] { nnet.NodeIndex(options.output_name, Node::Kind::kOutput); });
  Executor executor(nnet);
  executor.FreezeParameters();
  int64_t position = 0;
  const auto compute = [&](const std::string&, const Example& example) {
    Matrix output = OutputFor(example, options.output_name, {.random = RandomStream(position++)}, executor);
    if (options.apply_exp) {
      for (float& x : output.values()) x = std::exp(x);
    }
    return output;
  };
  MapTable<Example, Matrix>(examples_rspecifier, wspecifier, "example", compute);
}

}  // namespace doppio
