#include "train/chain/chain-objective.h"

#include <algorithm>
#include <bit>

#include "base/error.h"
#include "base/integer-math.h"
#include "base/log.h"
#include "nnet3/plan/executor.h"

namespace doppio::train {
namespace {

constexpr std::string_view kMeasure = "log-probability";
constexpr int32_t kLengthsPerOctave = 4;

std::string XentName(const ChainOutput& output) { return output.name + "-xent"; }

}  // namespace

class ChainObjective::ChainMinibatch final : public Minibatch {
 public:
  ChainMinibatch(std::string name, ChainExample example, const Nnet& nnet, ChainObjective& objective)
      : Minibatch(std::move(name)), outputs_(std::move(example.outputs)), objective_(objective) {
    for (const NnetIo& input : example.inputs) AddInput(input, nnet);
    for (const ChainOutput& output : outputs_) {
      Want(output.name, output, nnet);
      const bool has_xent = nnet.FindNode(XentName(output)) != nullptr;
      if (ScoresXent() && !has_xent) {
        Fail(ErrorKind::kBadSetting, "`xent_regularize` is not 0, but the model has no output called '{}'",
             XentName(output));
      }
      if (ScoresXent() || (has_xent && objective.options_.always_run_xent)) Want(XentName(output), output, nnet);
    }
    const int32_t frames = outputs_.size() == 1 ? outputs_[0].supervision.MaxFrames() : 0;
    if (objective.options_.round_lengths && frames >= kLengthsPerOctave) {
      const auto unit = static_cast<int32_t>(std::bit_floor(static_cast<uint32_t>(frames))) / kLengthsPerOctave;
      Lengthen((RoundUp(frames, unit) - frames) * outputs_[0].t_step);
    }
  }

  std::vector<Score> Evaluate(nnet3::Executor& executor, const Evaluation& evaluation) const override {
    std::vector<Score> scores;
    for (const ChainOutput& output : outputs_) {
      const chain::LfMmiResult result =
          objective_.lf_mmi_.Compute(output.supervision, ViewsOf(output, executor, evaluation));
      ++objective_.num_evaluated_;
      if (!result.failure.empty()) {
        Warn("Leaving out {}: {}", name(), result.failure);
        ++objective_.num_failed_;
        objective_.last_failure_ = result.failure;
      }
      scores.push_back({output.name, kMeasure, result.objective, result.l2, result.weight});
      if (ScoresXent()) scores.push_back({XentName(output), kMeasure, result.xent, 0, result.weight});
    }
    return scores;
  }

  bool IsAlignedToFrames() const override {
    const auto constrained = [](const ChainOutput& output) { return !output.supervision.end_to_end; };
    return std::any_of(outputs_.begin(), outputs_.end(), constrained);
  }

 private:
  bool ScoresXent() const { return objective_.options_.lf_mmi.xent_regularize != 0; }

  void Want(const std::string& node, const ChainOutput& output, const Nnet& nnet) {
    nnet.NodeIndex(node, nnet3::Node::Kind::kOutput);  // Fails with the outputs that there are.
    AddOutput(node, nnet3::Times(output.first_t, output.supervision.MaxFrames(), output.t_step), output.LastTimes());
  }

  chain::LfMmiViews ViewsOf(const ChainOutput& output, nnet3::Executor& executor, const Evaluation& evaluation) const {
    const int32_t frames = output.supervision.MaxFrames();  // The plan zeroes the derivative of any later ones.
    chain::LfMmiViews views{executor.Output(output.name).Frames(0, frames)};
    if (ScoresXent()) views.xent_output = executor.Output(XentName(output)).Frames(0, frames);
    if (!evaluation.derivs) return views;
    views.deriv = executor.OutputDeriv(output.name).Frames(0, frames);
    if (ScoresXent()) views.xent_deriv = executor.OutputDeriv(XentName(output)).Frames(0, frames);
    if (objective_.options_.apply_deriv_weights) views.deriv_weights = output.deriv_weights;
    views.penalize_out_of_range = evaluation.coins.Toss(Coin::kOutOfRangePenalty, 0.5F, evaluation.random);
    return views;
  }

  std::vector<ChainOutput> outputs_;
  ChainObjective& objective_;
};

std::unique_ptr<Minibatch> ChainObjective::MakeMinibatch(std::string name, ChainExample example, const Nnet& nnet) {
  return WithContext(name, [&] { return std::make_unique<ChainMinibatch>(name, std::move(example), nnet, *this); });
}

void ChainObjective::ReportFailures() const {
  if (num_failed_ == 0) return;
  if (num_failed_ == num_evaluated_) Fail("no minibatch could be scored; for the last, {}", last_failure_);
  Warn("Left out {} of {} minibatches", num_failed_, num_evaluated_);
}

}  // namespace doppio::train
