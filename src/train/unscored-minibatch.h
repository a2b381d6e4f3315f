#pragma once

#include <span>
#include <string>
#include <vector>

#include "nnet3/plan/executor.h"
#include "train/minibatch.h"

namespace doppio::train {

// An example's inputs with the frames of one output, for running a network without an objective.
class UnscoredMinibatch final : public Minibatch {
 public:
  UnscoredMinibatch(std::span<const NnetIo> entries, const Nnet& nnet, const std::string& output,
                    const std::vector<int32_t>& times, const std::vector<int32_t>& last_times)
      : Minibatch("") {
    for (const NnetIo& io : entries) {
      const nnet3::Node* node = nnet.FindNode(io.name);
      if (node != nullptr && node->kind == nnet3::Node::Kind::kInput) AddInput(io, nnet);
    }
    AddOutput(output, times, last_times);
  }

  // The output, with time-major rows.
  ConstCuSubMatrix Compute(nnet3::Executor& executor, const nnet3::Pass& pass = {}) const {
    Load(request(), executor);
    executor.Forward(pass);
    return executor.Output(request().outputs[0].name);
  }

  std::vector<Score> Evaluate(nnet3::Executor& /*executor*/, const Evaluation& /*evaluation*/) const override {
    return {};
  }
  bool IsAlignedToFrames() const override { return true; }
};

}  // namespace doppio::train
