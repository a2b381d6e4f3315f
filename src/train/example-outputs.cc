#include "train/example-outputs.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "cudamatrix/cu-matrix.h"
#include "io/table.h"
#include "io/tally.h"
#include "nnet3/model/raw-model.h"
#include "train/minibatch.h"

namespace doppio {
namespace {

const NnetIo& TargetsOf(const Example& example, const std::string& name) {
  const NnetIo* targets = FindIo(example.io, name);
  if (targets == nullptr) Fail("it has no targets called '{}', which would give the frames to compute", name);
  return *targets;
}

// Of the targets, only the frames matter.
class UnscoredMinibatch final : public Minibatch {
 public:
  UnscoredMinibatch(const Example& example, const std::string& output, const Nnet& nnet)
      : Minibatch(""), layout_(TargetsOf(example, output)) {
    for (const NnetIo& io : example.io) {
      const Node* node = nnet.FindNode(io.name);
      if (node != nullptr && node->kind == Node::Kind::kInput) AddInput(io, nnet);
    }
    AddOutput(output, layout_.times, layout_.last_times);
  }

  std::vector<Score> Evaluate(Executor& /*executor*/, const Evaluation& /*evaluation*/) const override { return {}; }
  bool IsAlignedToFrames() const override { return true; }

  Matrix Compute(Executor& executor, const Pass& pass) const {
    Load(request(), executor);
    executor.Forward(pass);
    const Matrix arranged = Download(executor.Output(request().outputs[0].name));
    Matrix output(static_cast<int32_t>(layout_.rows.size()), arranged.cols());
    for (int32_t r = 0; r < output.rows(); ++r) {
      std::copy_n(arranged.Row(layout_.rows[r]).begin(), output.cols(), output.Row(r).begin());
    }
    WithContext("the network's output", [&] { CheckFinite(output); });
    return output;
  }

 private:
  RowLayout layout_;
};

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
  TableWriter<Matrix> writer(wspecifier);
  TableReader<Example> reader(examples_rspecifier);
  Tally tally(examples_rspecifier, "examples");
  for (const TableEntry<Example>& entry : reader) {
    Matrix output = WithContext(reader.origin() + ": example", entry.key, [&] {
      return UnscoredMinibatch(entry.value, options.output_name, nnet)
          .Compute(executor, {.random = RandomStream().Fork(tally.done())});
    });
    if (options.apply_exp) {
      for (float& x : output.values()) x = std::exp(x);
    }
    writer.Write(entry.key, output);
    tally.Done();
  }
  tally.Finish();
  writer.Commit();
}

}  // namespace doppio
