// The affine family in config lines and files.

#include <algorithm>
#include <cmath>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "io/file.h"
#include "io/script.h"
#include "nnet3/component/affine.h"
#include "nnet3/component/values.h"

namespace doppio::nnet3 {
namespace {

void RequireDims(const Fields& f) {
  for (const std::string_view key : {"input-dim", "output-dim"}) {
    if (!f.Given(key)) Fail("the key '{}' is missing", key);
  }
}

void LoadMatrixFile(const Fields& f, AffineRecord& record) {
  for (const std::string_view key : {"param-stddev", "bias-mean", "bias-stddev"}) {
    if (f.Given(key)) Fail("'{}' has no effect beside 'matrix'; remove one of them", key);
  }
  io::CheckCommandIsAllowed(record.matrix_file);
  const Matrix file = ReadMatrix(record.matrix_file);
  const int32_t cols = file.cols() - (record.use_bias ? 1 : 0);
  if (cols < 1) Fail("{} is too small: it is {} x {}", record.matrix_file, file.rows(), file.cols());
  if ((f.Given("input-dim") && record.input_dim != cols) ||
      (f.Given("output-dim") && record.output_dim != file.rows())) {
    Fail("{} maps {} dimensions to {}, which input-dim or output-dim contradicts", record.matrix_file, cols,
         file.rows());
  }
  if (record.use_bias) return SplitOffBias(file, record.weights, record.bias);
  record.weights = file;
}

}  // namespace

void AffineRecord::DeclareDims(Fields& f) {
  f.Key(input_dim, "input-dim", "Input dimension").Dimension();
  f.Key(output_dim, "output-dim", "Output dimension").Dimension();
}

void AffineRecord::DeclareMatrixFile(Fields& f) {
  f.Key(matrix_file, "matrix", "File of initial weights, with the bias, if any, as its last column");
}

void AffineRecord::DeclareWeightKeys(Fields& f) {
  DeclareDims(f);
  f.Key(param_stddev, "param-stddev", "Deviation of the initial weights; by default 1 / sqrt(inputs)").AtLeast(0);
}

void AffineRecord::DeclareBiasKeys(Fields& f) {
  f.Key(bias_mean, "bias-mean", "Mean of the initial bias");
  f.Key(bias_stddev, "bias-stddev", "Deviation of the initial bias").AtLeast(0);
}

void AffineRecord::DeclareWeightsAndBias(Fields& f) {
  DeclareWeightKeys(f);
  DeclareBiasKeys(f);
  DeclareMatrixFile(f);
  learning.Declare(f);
  f.Stored(weights, "<LinearParams>");
  f.Stored(bias, "<BiasParams>");
}

Field& AffineRecord::DeclareConstraint(Fields& f) {
  return f.Add(orthonormal_constraint, "orthonormal-constraint", "<OrthonormalConstraint>",
               "Keeps the weights semi-orthogonal at this scale; if negative, at any scale");
}

void AffineRecord::DeclareRanks(Fields& f, std::string_view in_token, std::string_view out_token) {
  f.Add(in.rank, "rank-in", in_token, "Natural gradient's rank on the input; by default min(20, half of it)");
  f.Add(out.rank, "rank-out", out_token, "Natural gradient's rank on the output; by default min(80, half of it)");
}

void AffineRecord::DeclareHistory(Fields& f) {
  f.Add(in.num_samples_history, "num-samples-history", "<NumSamplesHistory>", "Rows that natural gradient remembers")
      .Positive();
}

void AffineRecord::DeclareUpdatePeriod(Fields& f) {
  f.Add(in.update_period, "update-period", "<UpdatePeriod>", "Minibatches between natural gradient's updates")
      .Positive();
}

void AffineRecord::DeclareAlpha(Fields& f) {
  f.Add(in.alpha, "alpha", "<Alpha>", "Natural gradient's smoothing").AtLeast(0);
  out.alpha = -1;  // The same as on the input.
}

void AffineRecord::Initialize(const Fields& f, ParameterRandom& random) {
  if (f.Given("matrix")) {
    LoadMatrixFile(f, *this);
  } else {
    RequireDims(f);
    const int64_t inputs = input_dim * std::ssize(time_offsets);
    if (!f.Given("param-stddev")) param_stddev = 1 / std::sqrt(static_cast<float>(inputs));
    weights = random.GaussianMatrix(output_dim, inputs, param_stddev);
    if (use_bias) bias = random.GaussianVector(output_dim, bias_mean, bias_stddev);
  }
  if (in.rank <= 0) in.rank = std::min(20, (weights.cols() + 1) / 2);
  if (out.rank <= 0) out.rank = std::min(80, (weights.rows() + 1) / 2);
}

void AffineRecord::Check() const {
  if (time_offsets.empty() || std::set(time_offsets.begin(), time_offsets.end()).size() != time_offsets.size()) {
    Fail("time-offsets={} must be distinct, and at least one", Join(time_offsets, ","));
  }
  if (weights.empty() || weights.cols() % time_offsets.size() != 0) {
    Fail("the weights are {} x {}, which does not fit {} time offsets", weights.rows(), weights.cols(),
         time_offsets.size());
  }
  if (std::ssize(bias) != (use_bias ? weights.rows() : 0)) {
    Fail("the bias has {} values, but the weights have {} rows", bias.size(), weights.rows());
  }
}

void AffineComponent::Record::Declare(Fields& f) {
  DeclareWeightsAndBias(f);
  DeclareConstraint(f).WrittenIf(orthonormal_constraint != 0);
}

void NaturalGradientAffineComponent::Record::Declare(Fields& f) {
  DeclareWeightsAndBias(f);
  DeclareRanks(f, "<RankIn>", "<RankOut>");
  DeclareConstraint(f).WrittenIf(orthonormal_constraint != 0);
  DeclareUpdatePeriod(f);
  DeclareHistory(f);
  DeclareAlpha(f);
  f.Obsolete<float>("<MaxChangePerSample>");
  f.Obsolete<double>("<UpdateCount>");
  f.Obsolete<double>("<ActiveScalingCount>");
  f.Obsolete<double>("<MaxChangeScaleStats>");
}

void LinearComponent::Record::Declare(Fields& f) {
  use_bias = false;
  DeclareWeightKeys(f);
  DeclareMatrixFile(f);
  learning.Declare(f);
  f.Stored(weights, "<Params>");
  DeclareConstraint(f).WrittenIf(orthonormal_constraint != 0);
  f.Add(use_natural_gradient, "use-natural-gradient", "<UseNaturalGradient>", "Has no effect, as in Kaldi");
  DeclareRanks(f, "<RankInOut>", Fields::kSameToken);
  DeclareAlpha(f);
  DeclareHistory(f);
  DeclareUpdatePeriod(f);
}

void TdnnComponent::Record::Declare(Fields& f) {
  DeclareWeightKeys(f);
  DeclareBiasKeys(f);
  f.Key(use_bias, "use-bias", "Whether there is a bias");
  learning.Declare(f);
  f.Add(time_offsets, "time-offsets", "<TimeOffsets>", "The input frames that are read, relative to the output's")
      .Required()
      .Between(-kMaxTimeOffset, kMaxTimeOffset);
  f.Stored(weights, "<LinearParams>");
  f.Stored(bias, "<BiasParams>");
  DeclareConstraint(f);
  f.Add(use_natural_gradient, "use-natural-gradient", "<UseNaturalGradient>", "Otherwise the plain gradient is used");
  DeclareHistory(f);
  f.Add(in.alpha, "alpha-in", "<AlphaInOut>", "Natural gradient's smoothing on the input").AtLeast(0).Late();
  f.Add(out.alpha, "alpha-out", Fields::kSameToken, "Natural gradient's smoothing on the output").AtLeast(0);
  f.Stored(in.alpha, "<Alpha>").AtLeast(0).ReadOnly();
  DeclareRanks(f, "<RankInOut>", Fields::kSameToken);
}

void TdnnComponent::Record::Upgrade(const Fields& f) {
  use_bias = !bias.empty();
  if (f.Given("<Alpha>")) out.alpha = in.alpha;
}

void FixedAffineComponent::Record::Declare(Fields& f) {
  DeclareDims(f);
  DeclareMatrixFile(f);
  f.Stored(weights, "<LinearParams>");
  f.Stored(bias, "<BiasParams>");
}

void FixedAffineComponent::Record::Initialize(const Fields& f, ParameterRandom& random) {
  if (f.Given("matrix")) return LoadMatrixFile(f, *this);
  RequireDims(f);
  SplitOffBias(random.GaussianMatrix(output_dim, input_dim + 1, 1), weights, bias);
}

}  // namespace doppio::nnet3
