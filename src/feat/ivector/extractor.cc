#include "feat/ivector/extractor.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

#include "base/context.h"
#include "base/error.h"
#include "cudamatrix/cpu/sgemm.h"
#include "feat/cmvn.h"
#include "io/finite.h"

namespace doppio::feat {
namespace {

// a b^T, for as many columns as a has. It takes one thread, so that its bits do not depend on where it runs.
Matrix TimesTransposed(const Matrix& a, const Matrix& b) {
  static const Context kOneThread{.threads = 1};
  const ContextScope scope(kOneThread);
  Matrix product(a.rows(), b.rows());
  cpu::Sgemm(a.rows(), b.rows(), a.cols(), 1, {a.data(), a.cols()}, {b.data(), b.cols(), Transpose::kYes}, 0,
             product.data(), product.cols());
  return product;
}

template <typename In, typename Out>
void AddScaled(Out factor, const In* in, std::span<Out> out) {
#pragma omp simd
  for (size_t i = 0; i < out.size(); ++i) out[i] += factor * in[i];
}

double Dot(const double* a, std::span<const double> b) {
  double sum = 0;
#pragma omp simd reduction(+ : sum)
  for (size_t i = 0; i < b.size(); ++i) sum += a[i] * b[i];
  return sum;
}

// (Q + prior_weight I) x
DoubleVector Multiply(const DoubleVector& lower, double prior_weight, const DoubleVector& x) {
  DoubleVector product(x.size());
  const double* row = lower.data();
  for (size_t r = 0; r < x.size(); row += ++r) {
    product[r] = Dot(row, std::span(x).first(r + 1)) + prior_weight * x[r];
    AddScaled(x[r], row, std::span(product).first(r));
  }
  return product;
}

}  // namespace

void IvectorStats::Scale(double factor) {
  count *= factor;
  for (double& value : quadratic) value *= factor;
  for (double& value : linear) value *= factor;
}

IvectorExtractor::IvectorExtractor(ExtractorOptions options, Matrix lda, DoubleMatrix global_stats,
                                   const DiagonalGmm& gmm, const IvectorSubspace& subspace)
    : options_(std::move(options)),
      lda_(std::move(lda)),
      global_stats_(std::move(global_stats)),
      dim_(subspace.projections[0].cols()),
      prior_offset_(subspace.prior_offset) {
  constexpr int32_t kMostDims = 1000;
  const int32_t count = gmm.inverse_variances.rows();
  const int32_t width = gmm.inverse_variances.cols();
  const int64_t spliced = int64_t{input_dim()} * (options_.left_context + 1 + options_.right_context);
  if (input_dim() < 1) Fail("the CMVN statistics are empty");
  CheckCmvnStats(global_stats_, input_dim());
  CheckFinite(lda_);
  if (lda_.cols() != spliced && lda_.cols() != spliced + 1) {
    Fail("the LDA matrix has {} columns, but the CMVN statistics and the splicing give {} values", lda_.cols(),
         spliced);
  }
  if (lda_.rows() != width || subspace.projections[0].rows() != width || std::ssize(subspace.projections) != count) {
    Fail(
        "the LDA matrix gives {} values, the UBM has {} Gaussians of dimension {}, and the extractor {} of dimension "
        "{}; they do not belong together",
        lda_.rows(), count, width, subspace.projections.size(), subspace.projections[0].rows());
  }
  if (dim_ > kMostDims)
    Fail(ErrorKind::kUnsupported, "the i-vectors have dimension {}, and the limit is {}", dim_, kMostDims);
  scorer_ = Matrix(count, 2 * width + 1);
  linear_ = Matrix(count, width * dim_);
  quadratic_ = Matrix(count, dim_ * (dim_ + 1) / 2);
  for (int32_t g = 0; g < count; ++g) {
    const DoubleMatrix& projection = subspace.projections[g];
    double constant = std::log(std::max(gmm.weights[g], 1e-30F));
    DoubleVector lower(quadratic_.cols());
    for (int32_t d = 0; d < width; ++d) {
      const double mean = gmm.means_over_variances(g, d);
      const double inverse = gmm.inverse_variances(g, d);
      constant += (std::log(inverse / (2 * std::numbers::pi)) - mean * mean / inverse) / 2;
      scorer_(g, d) = static_cast<float>(mean);
      scorer_(g, width + d) = static_cast<float>(-inverse / 2);
      DoubleVector row(dim_);
      for (int32_t e = 0; e < width; ++e)
        AddScaled(subspace.precisions[g](d, e), projection.Row(e).data(), std::span(row));
      std::copy(row.begin(), row.end(), &linear_(g, d * dim_));
      for (int32_t k = 0; k < dim_; ++k)
        AddScaled(projection(d, k), row.data(), std::span(lower).subspan(k * (k + 1) / 2, k + 1));
    }
    scorer_(g, 2 * width) = static_cast<float>(constant);
    std::copy(lower.begin(), lower.end(), quadratic_.Row(g).begin());
  }
}

Matrix IvectorExtractor::Project(const Matrix& spliced) const {
  Matrix frames = TimesTransposed(spliced, lda_);
  for (int32_t t = 0; lda_.cols() > spliced.cols() && t < frames.rows(); ++t) {
    for (int32_t d = 0; d < frames.cols(); ++d) frames(t, d) += lda_(d, spliced.cols());
  }
  return frames;
}

std::vector<std::vector<IvectorExtractor::Choice>> IvectorExtractor::Choose(const Matrix& frames,
                                                                            float heaviest) const {
  const int32_t width = frames.cols();
  Matrix powers(frames.rows(), scorer_.cols(), 1);
  for (int32_t t = 0; t < frames.rows(); ++t) {
    for (int32_t d = 0; d < width; ++d) {
      powers(t, d) = frames(t, d);
      powers(t, width + d) = frames(t, d) * frames(t, d);
    }
  }
  const Matrix scores = TimesTransposed(powers, scorer_);
  const float reach = std::log(std::min(options_.min_post / heaviest, 0.99F));
  std::vector<std::vector<Choice>> choices(frames.rows());
  for (int32_t t = 0; t < frames.rows(); ++t) {
    const std::span<const float> row = scores.Row(t);
    float best = row[0];
#pragma omp simd reduction(max : best)
    for (size_t g = 0; g < row.size(); ++g) best = row[g] > best ? row[g] : best;
    std::vector<Choice>& chosen = choices[t];
    for (int32_t g = 0; g < scores.cols(); ++g) {
      if (row[g] - best > reach) chosen.push_back({g, std::exp(row[g] - best)});
    }
    if (chosen.empty()) Fail(ErrorKind::kNumerical, "the features are too large for the i-vector extractor");
    const auto last = chosen.begin() + std::min<int64_t>(options_.num_gselect, std::ssize(chosen));
    std::partial_sort(chosen.begin(), last, chosen.end(), [](Choice a, Choice b) { return a.ratio > b.ratio; });
    chosen.erase(last, chosen.end());
  }
  return choices;
}

void IvectorExtractor::AddShares(std::span<const Choice> choices, float weight, const float* frame,
                                 std::vector<Share>& shares) const {
  const auto sum_after_dropping = [&](float least) {
    while (choices.size() > 1 && choices.back().ratio < least) choices = choices.first(choices.size() - 1);
    return std::accumulate(choices.begin(), choices.end(), 0.0F,
                           [](float sum, Choice each) { return sum + each.ratio; });
  };
  const float least = std::min(options_.min_post / std::abs(weight), 0.99F);
  const float total = sum_after_dropping(least * sum_after_dropping(least));
  for (const Choice choice : choices)
    shares.push_back({choice.gaussian, choice.ratio / total * options_.posterior_scale * weight, frame});
}

// The posteriors are sparse, so the frames are summed by Gaussian first, and each Gaussian's matrices are read once.
void IvectorExtractor::Accumulate(std::vector<Share> shares, IvectorStats& stats) const {
  std::stable_sort(shares.begin(), shares.end(),
                   [](const Share& a, const Share& b) { return a.gaussian < b.gaussian; });
  stats.quadratic.resize(quadratic_.cols());
  stats.linear.resize(dim_);
  Vector frame_sum;
  Vector linear;
  for (auto share = shares.begin(); share != shares.end();) {
    const int32_t g = share->gaussian;
    double weight = 0;
    frame_sum.assign(lda_.rows(), 0);
    for (; share != shares.end() && share->gaussian == g; ++share) {
      weight += share->weight;
      AddScaled(share->weight, share->frame, std::span(frame_sum));
    }
    linear.assign(dim_, 0);
    for (size_t d = 0; d < frame_sum.size(); ++d) AddScaled(frame_sum[d], &linear_.Row(g)[d * dim_], std::span(linear));
    stats.count += weight;
    AddScaled(1.0, linear.data(), std::span(stats.linear));
    AddScaled(weight, quadratic_.Row(g).data(), std::span(stats.quadratic));
  }
}

void IvectorExtractor::Solve(const IvectorStats& stats, DoubleVector& y) const {
  constexpr int32_t kSteps = 15;  // As in Kaldi, whose models were trained on such estimates.
  if (y.empty() || stats.count <= 0) {
    y.assign(dim_, 0);
    y[0] = prior_offset_;
  }
  if (stats.count <= 0) return;
  const double prior_weight = options_.max_count > 0 ? std::max(1.0, stats.count / options_.max_count) : 1;
  DoubleVector residual = stats.linear;
  residual[0] += prior_weight * prior_offset_;
  AddScaled(-1.0, Multiply(stats.quadratic, prior_weight, y).data(), std::span(residual));
  DoubleVector direction = residual;
  const double initial = Dot(residual.data(), residual);
  double size = initial;
  int32_t steps = kSteps;
  for (int32_t step = 1; step <= steps && size > 1e-24 * initial; ++step) {
    const DoubleVector image = Multiply(stats.quadratic, prior_weight, direction);
    const double length = size / Dot(direction.data(), image);
    AddScaled(length, direction.data(), std::span(y));
    AddScaled(-length, image.data(), std::span(residual));
    const double before = std::exchange(size, Dot(residual.data(), residual));
    for (int32_t k = 0; k < dim_; ++k) direction[k] = residual[k] + size / before * direction[k];
    if (step == kSteps && size > initial) steps += 4 * dim_;  // It got worse, so it goes on to the exact solution.
  }
}

}  // namespace doppio::feat
