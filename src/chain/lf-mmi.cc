#include "chain/lf-mmi.h"

#include <atomic>
#include <cmath>
#include <limits>
#include <numeric>

#include "base/error.h"
#include "base/threads.h"
#include "chain/gpu-numerators.h"
#include "cudamatrix/elementwise.h"

namespace doppio::chain {
namespace {

constexpr double kFailedObjectivePerFrame = -10;

// What the device sums, to be fetched at once. Each sequence's log-probability in the denominator comes
// last, and after those the ones in the numerators if a GPU runs them.
enum Total : size_t { kSquares, kXent, kFirstFrame, kLogProbs };

double NumeratorTotal(const Supervision& supervision, std::span<const double> log_probs, std::string& failure) {
  for (size_t n = 0; n < log_probs.size(); ++n) {
    if (std::isfinite(log_probs[n])) continue;
    failure =
        fmt::format("the supervision of sequence {} has no path of {} frames", n, supervision.sequences[n].num_frames);
  }
  return std::accumulate(log_probs.begin(), log_probs.end(), 0.0);
}

}  // namespace

void LfMmi::CheckShapes(const Supervision& supervision, const LfMmiViews& views) const {
  const Shape shape = views.output.shape();
  if (shape.cols < graph_.NumPdfs()) {
    Fail("the model has {} outputs, but the denominator graph has {} pdfs; is den.fst from another tree?", shape.cols,
         graph_.NumPdfs());
  }
  if (shape.cols != supervision.label_dim) {
    Fail("the model has {} outputs, but the examples have {} pdfs; are they from another tree?", shape.cols,
         supervision.label_dim);
  }
  if (shape.frames != supervision.MaxFrames() || shape.sequences != supervision.NumSequences()) {
    Fail("the output has {} sequences of {} frames, but the supervision has {} of {}", shape.sequences, shape.frames,
         supervision.NumSequences(), supervision.MaxFrames());
  }
  if (!views.xent_output.empty() && views.xent_output.shape() != shape) {
    Fail("the cross-entropy output has dimension {}, but the main one has {}", views.xent_output.cols(), shape.cols);
  }
  if (!views.deriv_weights.empty() && std::ssize(views.deriv_weights) != shape.rows()) {
    Fail("there are {} derivative weights for {} frames", views.deriv_weights.size(), shape.rows());
  }
}

// The denominator has every path of a normalized supervision. One sequence that fits is taken as proof that the graph
// and the examples belong together, so this costs nothing after the first minibatch.
void LfMmi::CheckSameOrigin(const Supervision& supervision, std::string& failure) {
  constexpr int32_t kMostForeignSequences = 16;
  constexpr std::string_view kCause =
      "the denominator graph accepts none of the examples' pdf sequences; is den.fst from another tree?";
  for (const SequenceSupervision& sequence : supervision.sequences) {
    found_shared_path_ = found_shared_path_ || graph_.SharesPathWith(sequence.graph);
    if (found_shared_path_) return;
    if (++num_foreign_sequences_ >= kMostForeignSequences) Fail("{}", kCause);
  }
  failure = kCause;
}

ColumnSelection LfMmi::SelectColumns(const Supervision& supervision) {
  numerators_.resize(NumThreads());
  selected_.clear();
  columns_.clear();
  int64_t num_values = 0;
  for (const SequenceSupervision& sequence : supervision.sequences) {
    const auto first = static_cast<int32_t>(columns_.size());
    numerators_[0].ListPdfs(sequence.graph, columns_);
    selected_.push_back({num_values, first, static_cast<int32_t>(columns_.size()) - first, sequence.num_frames});
    num_values += int64_t{selected_.back().num_columns} * sequence.num_frames;
  }
  packed_.resize(num_values);
  return {scratch_.Keep(selected_), scratch_.Keep(columns_)};
}

RowMask LfMmi::UploadMask(const Supervision& supervision) {
  const int32_t frames = supervision.MaxFrames();
  const int64_t num_padding = int64_t{frames} * supervision.NumSequences() - supervision.TotalFrames();
  valid_.clear();
  for (int32_t t = 0; t < frames; ++t) {
    for (const SequenceSupervision& sequence : supervision.sequences) valid_.push_back(t < sequence.num_frames ? 1 : 0);
  }
  return num_padding == 0 ? RowMask{} : RowMask{scratch_.Keep(valid_).data(), supervision.NumSequences(), num_padding};
}

ConstCuSubVector LfMmi::UploadRowWeights(std::span<const float> deriv_weights) {
  row_weights_.assign(valid_.begin(), valid_.end());
  for (size_t row = 0; row < deriv_weights.size(); ++row) row_weights_[row] *= deriv_weights[row];
  return scratch_.Keep(row_weights_);
}

// Turns the packed outputs into posteriors.
double LfMmi::RunNumerators(const Supervision& supervision, std::string& failure) {
  const int32_t num_sequences = supervision.NumSequences();
  log_probs_.resize(num_sequences);
  std::atomic<int32_t> next = 0;
  ParallelFor(num_sequences, 1, [&](int piece, int64_t, int64_t) {
    for (int32_t n = next++; n < num_sequences; n = next++) {
      const ColumnSelection::Sequence& own = selected_[n];
      log_probs_[n] = numerators_[piece].Compute(
          supervision.sequences[n], supervision.end_to_end,
          std::span(columns_).subspan(own.first_column, own.num_columns),
          std::span(packed_).subspan(own.first_value, static_cast<size_t>(own.num_columns) * own.num_frames));
    }
  });
  return NumeratorTotal(supervision, log_probs_, failure);
}

std::span<const int32_t> LfMmi::UploadLengths(const Supervision& supervision) {
  lengths_.clear();
  for (const SequenceSupervision& sequence : supervision.sequences) lengths_.push_back(sequence.num_frames);
  return scratch_.Keep(lengths_);
}

void LfMmi::StartDenominator(const Supervision& supervision, const LfMmiViews& views, std::span<const int32_t> lengths,
                             CuSums totals) {
  DenominatorForwardBackward(graph_.View(), options_.leaky_hmm_coefficient, views.output, lengths,
                             totals.subspan(kLogProbs, lengths_.size()), -supervision.weight, views.deriv, scratch_);
  if (!views.deriv.empty()) AddSum(views.deriv.Frames(0, 1), totals.subspan(kFirstFrame));
}

double LfMmi::FinishDenominator(const Supervision& supervision, const LfMmiViews& views, std::string& failure) const {
  const double total = std::accumulate(totals_.begin() + kLogProbs, totals_.end() - supervision.NumSequences(), 0.0);

  // Whatever goes wrong in the backward pass reaches the first frame, whose posteriors add up to 1 for each sequence.
  const double expected = -supervision.weight * static_cast<double>(supervision.NumSequences());
  const double found = views.deriv.empty() ? expected : totals_[kFirstFrame];
  if (!std::isfinite(total) || !(std::abs(found - expected) <= 2 * std::abs(supervision.weight))) {
    failure = "the denominator's forward-backward computation left the range of single precision";
  }
  return total;
}

LfMmiResult LfMmi::Compute(const Supervision& supervision, const LfMmiViews& views) {
  CheckShapes(supervision, views);
  scratch_.Rewind();
  const float weight = supervision.weight;
  LfMmiResult result{.weight = weight * static_cast<double>(supervision.TotalFrames())};
  const size_t sequences = supervision.NumSequences();
  totals_.resize(kLogProbs + 2 * sequences);
  const CuSums totals = scratch_.Array<double>(totals_.size());
  Scale(0.0, totals);
  AddDot(views.output, views.output, UploadMask(supervision), totals.subspan(kSquares));

  CheckSameOrigin(supervision, result.failure);
  const ColumnSelection selection = SelectColumns(supervision);
  const std::span<const int32_t> lengths = UploadLengths(supervision);
  const CuSubVector posteriors = scratch_.Vector(packed_.size());
  GatherSelected(views.output, selection, posteriors);
  const bool on_gpu = NumeratorsSuitGpu(supervision);
  double numerator = 0;
  if (on_gpu) {
    StartDenominator(supervision, views, lengths, totals);
    RunGpuNumerators(supervision, {selected_, columns_}, selection, posteriors, totals.last(sequences), scratch_);
  } else {  // A GPU runs the denominator meanwhile.
    DownloadBytes(posteriors.data(), packed_.data(), posteriors.size_bytes(),
                  [&] { StartDenominator(supervision, views, lengths, totals); });
    numerator = RunNumerators(supervision, result.failure);
    Upload(packed_, posteriors);
  }
  if (!views.xent_output.empty()) {
    const CuSubVector log_probs = scratch_.Vector(packed_.size());
    GatherSelected(views.xent_output, selection, log_probs);
    AddDot(posteriors, log_probs, totals.subspan(kXent));
  }

  DownloadBytes(totals.data(), totals_.data(), totals.size_bytes());
  if (on_gpu) numerator = NumeratorTotal(supervision, std::span(totals_).last(sequences), result.failure);
  const double sum_squares = totals_[kSquares];
  result.l2 = -0.5 * weight * options_.l2_regularize * sum_squares;
  result.xent = weight * totals_[kXent];
  result.objective = weight * (numerator - FinishDenominator(supervision, views, result.failure));
  if (!std::isfinite(sum_squares)) {
    result.objective = std::numeric_limits<double>::quiet_NaN();
    result.failure.clear();
  }

  const bool failed = !result.failure.empty();
  if (failed) {
    result.objective = kFailedObjectivePerFrame * result.weight;
    if (std::isfinite(result.xent)) result.xent = 0;
    Scale(0.0F, posteriors);
    Fill(0, views.deriv);
  }

  Fill(0, views.xent_deriv);
  const ConstCuSubVector row_weights = UploadRowWeights(views.deriv_weights);
  if (!views.deriv.empty()) {
    const float penalty = views.penalize_out_of_range && !failed ? 2 * options_.out_of_range_regularize : 0;
    RegularizeChainDeriv(views.output, weight * options_.l2_regularize, penalty, row_weights, views.deriv);
    AddSelected(weight, row_weights, posteriors, selection, views.deriv);
  }
  if (!views.xent_deriv.empty()) {
    AddSelected(weight * options_.xent_regularize, row_weights, posteriors, selection, views.xent_deriv);
  }
  return result;
}

}  // namespace doppio::chain
