#include "train/frame-objective.h"

#include <algorithm>
#include <numeric>

#include "base/error.h"
#include "cudamatrix/cu-matrix.h"
#include "cudamatrix/elementwise.h"
#include "cudamatrix/targets.h"
#include "nnet3/plan/executor.h"

namespace doppio {
namespace {

// Time-major, and sparse or dense as they came.
struct Targets {
  std::string output;
  bool quadratic = false;
  double weight = 0;
  Matrix dense;
  std::vector<int32_t> row_begin;
  std::vector<SparseElement> elements;
};

void ArrangeSparse(const io::SparseMatrix& sparse, const RowLayout& layout, Targets& targets) {
  std::vector<int32_t> sources(layout.times.size() * layout.sequences, -1);
  for (int32_t r = 0; r < sparse.rows(); ++r) sources[layout.rows[r]] = r;
  targets.row_begin.push_back(0);
  for (const int32_t r : sources) {
    for (int32_t i = r < 0 ? 0 : sparse.row_starts()[r]; r >= 0 && i < sparse.row_starts()[r + 1]; ++i) {
      targets.elements.push_back({sparse.columns()[i], sparse.values()[i]});
    }
    targets.row_begin.push_back(static_cast<int32_t>(targets.elements.size()));
  }
}

Targets MakeTargets(const NnetIo& io, const RowLayout& layout, const nnet3::Node& node) {
  if (io.features.cols() != node.dim) {
    Fail("the targets '{}' have dimension {}, but the model's output has {}", io.name, io.features.cols(), node.dim);
  }
  Targets targets{io.name, node.quadratic};
  WithContext("targets", io.name, [&] { CheckFinite(io.features); });
  const io::SparseMatrix* sparse = io.features.sparse();
  if (sparse != nullptr) {
    ArrangeSparse(*sparse, layout, targets);
  } else {
    targets.dense = layout.Arrange(io.features);
  }
  const std::span<const float> values = sparse != nullptr ? sparse->values() : std::as_const(targets.dense).values();
  targets.weight = node.quadratic ? io.features.rows() : std::accumulate(values.begin(), values.end(), 0.0);
  return targets;
}

class FrameMinibatch final : public Minibatch {
 public:
  FrameMinibatch(std::string name, const Example& example, const Nnet& nnet, Arena& scratch)
      : Minibatch(std::move(name)), scratch_(scratch) {
    for (const NnetIo& io : example.io) {
      const nnet3::Node* node = nnet.FindNode(io.name);
      if (node != nullptr ? node->kind == nnet3::Node::Kind::kInput : !io.name.starts_with("output")) {
        AddInput(io, nnet);
        continue;
      }
      const RowLayout layout(io);
      targets_.push_back(MakeTargets(io, layout, nnet.nodes()[nnet.NodeIndex(io.name, nnet3::Node::Kind::kOutput)]));
      AddOutput(io.name, layout.times, layout.last_times);
    }
    if (targets_.empty()) Fail("it has no targets for any output of the model");
  }

  std::vector<Score> Evaluate(nnet3::Executor& executor, const Evaluation& evaluation) const override {
    std::vector<Score> scores;
    for (const Targets& targets : targets_) scores.push_back(Evaluate(targets, executor, evaluation));
    return scores;
  }

  // One label for a whole sequence, as a speaker's or a keyword's, belongs to no frame.
  bool IsAlignedToFrames() const override {
    return std::any_of(request().outputs.begin(), request().outputs.end(),
                       [](const nnet3::Request::Io& output) { return output.times.size() > 1; });
  }

 private:
  Score Evaluate(const Targets& targets, nnet3::Executor& executor, const Evaluation& evaluation) const {
    scratch_.Rewind();
    const ConstCuSubMatrix output = executor.Output(targets.output);
    const bool sparse = !targets.row_begin.empty();
    const SparseRows rows{scratch_.Keep(targets.row_begin), scratch_.Keep(targets.elements)};
    Score score{targets.output, targets.quadratic ? "objective" : "log-likelihood", 0, 0, targets.weight};

    // The targets are the linear objective's derivative.
    CuSubMatrix dense;
    if (evaluation.derivs || evaluation.accuracy || targets.quadratic || !sparse) {
      dense = evaluation.derivs ? executor.OutputDeriv(targets.output) : scratch_.Matrix(output.shape());
      sparse ? Expand(rows, dense) : Upload(targets.dense, dense);
    }
    if (evaluation.accuracy) CountCorrect(dense, output, score);  // Kaldi's reports want it of any objective.
    if (targets.quadratic) {
      AddScaled(-1, output, dense);
      score.objective = -SumSquares(dense, executor.OutputMask(targets.output)) / 2;
      return score;
    }
    score.objective = sparse ? Dot(rows, output) : Dot(dense, output);
    return score;
  }

  void CountCorrect(ConstCuSubMatrix targets, ConstCuSubMatrix output, Score& score) const {
    const std::span<RowVerdict> verdicts = scratch_.Array<RowVerdict>(output.rows());
    JudgeRows(targets, output, verdicts);
    score.class_weights.resize(output.cols());
    score.class_correct.resize(output.cols());
    for (const RowVerdict& verdict : Download(verdicts)) {
      score.class_weights[verdict.label] += verdict.weight;
      if (verdict.correct) score.class_correct[verdict.label] += verdict.weight;
    }
  }

  std::vector<Targets> targets_;
  Arena& scratch_;
};

}  // namespace

std::unique_ptr<Minibatch> MakeFrameMinibatch(std::string name, const Example& example, const Nnet& nnet,
                                              Arena& scratch) {
  return WithContext(name, [&] { return std::make_unique<FrameMinibatch>(name, example, nnet, scratch); });
}

}  // namespace doppio
