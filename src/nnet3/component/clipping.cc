#include "nnet3/component/clipping.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "cudamatrix/dropout.h"
#include "cudamatrix/elementwise.h"
#include "cudamatrix/subspace.h"

namespace doppio::nnet3 {
namespace {

int32_t Truncated(double count) {
  return static_cast<int32_t>(std::clamp<double>(count, 0, std::numeric_limits<int32_t>::max()));
}

}  // namespace

TruncationMemo TruncationMemo::Reserve(const Batch& batch, Arena& arena) {
  return {arena.Keep(std::vector<int32_t>(batch.times.begin(), batch.times.end())),
          arena.Matrix(batch.OutputShape(Verdict::kColumns))};
}

void TruncationMemo::JudgeAndCount(const TruncationRule& rule, const Batch& batch, ConstCuSubMatrix out_deriv,
                                   Statistic& counts) {
  JudgeTruncation(rule.ForSequencesFrom(batch.shard.first), times, out_deriv, verdicts);
  judged = true;
  AddColumnSums(verdicts.Cols(Verdict::kClipped, static_cast<int32_t>(counts.sums.size())), batch.mask,
                counts.sums.View());
  counts.count += static_cast<double>(batch.ValidRows());
}

void TruncationMemo::Apply(const TruncationRule& rule, const BackpropViews& views) const {
  if (!judged) JudgeTruncation(rule, times, views.out_deriv, verdicts);
  MaskRows(verdicts.Cols(Verdict::kFactor, 1), views.out_deriv, views.in_deriv);
}

void BackpropTruncationComponent::Record::Declare(Fields& f) {
  f.Add(dim, "dim", "<Dim>", "Input and output dimension").Required().Dimension();
  f.Add(rule.scale, "scale", "<Scale>", "Below 1, makes the state of a recurrence decay").Positive().Late();
  f.Add(rule.clipping_threshold, "clipping-threshold", "<ClippingThreshold>",
        "Limit on the norm of a row of the derivative; 0 for none")
      .AtLeast(0);
  f.Add(rule.zeroing_threshold, "zeroing-threshold", "<ZeroingThreshold>",
        "At a boundary, a row above this norm is zeroed; 0 for never")
      .AtLeast(0);
  f.Add(rule.zeroing_interval, "zeroing-interval", "<ZeroingInterval>", "Frames between boundaries").Positive();
  f.Add(rule.recurrence_interval, "recurrence-interval", "<RecurrenceInterval>", "The delay, without its sign")
      .Between(1, kMaxTimeOffset);
  f.Stored(clipped, "<NumElementsClipped>");
  f.Stored(zeroed, "<NumElementsZeroed>");
  f.Stored(processed, "<NumElementsProcessed>");
  f.Stored(boundaries, "<NumZeroingBoundaries>");
}

BackpropTruncationComponent::BackpropTruncationComponent(const Record& record) : dim_(record.dim), rule_(record.rule) {
  stats().push_back(Statistic::OfSums(3, {record.clipped, record.zeroed, record.boundaries}, record.processed));
}

BackpropTruncationComponent::Record BackpropTruncationComponent::ToRecord() const {
  const DoubleVector counts = Download(stats()[0].sums.View());
  return {dim_, rule_, counts[0], counts[1], stats()[0].count, counts[2]};
}

std::string BackpropTruncationComponent::DescribeState() const {
  const Record record = ToRecord();
  const auto& rule = record.rule;
  return fmt::format(
      ", count={:.3g}, recurrence-interval={}, clipping-threshold={:g}, clipped-proportion={:g}, "
      "zeroing-threshold={:g}, zeroing-interval={}, zeroed-proportion={:g}, count-zeroing-boundaries={:.0f}",
      record.processed, rule.recurrence_interval, rule.clipping_threshold,
      record.processed > 0 ? record.clipped / record.processed : 0, rule.zeroing_threshold, rule.zeroing_interval,
      record.boundaries > 0 ? record.zeroed / record.boundaries : 0, std::floor(record.boundaries));
}

void BackpropTruncationComponent::Propagate(const Batch& /*batch*/, ConstCuSubMatrix in, CuSubMatrix out,
                                            Memo& memo) const {
  memo.judged = false;
  CopyScaled(rule_.scale, in, out);
}

void BackpropTruncationComponent::PrepareBackprop(const Batch& batch, ConstCuSubMatrix out_deriv, Memo& memo) {
  memo.JudgeAndCount(rule_, batch, out_deriv, stats()[0]);
}

void BackpropTruncationComponent::Backprop(const Batch& /*batch*/, const BackpropViews& views, const Memo& memo) const {
  memo.Apply(rule_, views);
}

void ClipGradientComponent::Record::Declare(Fields& f) {
  f.Add(dim, "dim", "<Dim>", "Input and output dimension").Required().Dimension();
  f.Add(threshold, "clipping-threshold", "<ClippingThreshold>", "Limit on the derivative").AtLeast(0);
  f.Add(norm_based, "norm-based-clipping", "<NormBasedClipping>", "Limit the norm of each row, not each element");
  f.Add(repair_threshold, "self-repair-clipped-proportion-threshold", "<SelfRepairClippedProportionThreshold>",
        "Repair while more than this share of the rows is clipped")
      .AtLeast(0)
      .Late();
  f.Add(repair_target, "self-repair-target", "<SelfRepairTarget>", "Inputs within +- this are not repaired")
      .AtLeast(0)
      .Late();
  f.Add(repair_scale, "self-repair-scale", "<SelfRepairScale>", "Strength of self-repair").AtLeast(0).Late();
  f.Stored(clipped, "<NumElementsClipped>");
  f.Stored(processed, "<NumElementsProcessed>");
  f.Stored(calls_repaired, "<NumSelfRepaired>").Late();
  f.Stored(calls, "<NumBackpropped>").Late();
}

void ClipGradientComponent::Record::Upgrade(const Fields& f) {
  if (!f.Given("<SelfRepairClippedProportionThreshold>")) repair_threshold = 1;
  if (!f.Given("<SelfRepairScale>")) repair_scale = 0;
}

ClipGradientComponent::ClipGradientComponent(const Record& record) : settings_(record) {
  stats().push_back(Statistic::OfSums(1, {static_cast<double>(record.clipped)}, record.processed));
  stats().push_back(Statistic::OfSums(0, {}, record.calls));
  stats().push_back(Statistic::OfSums(1, {static_cast<double>(record.calls_repaired)}, 0));
}

ClipGradientComponent::Record ClipGradientComponent::ToRecord() const {
  Record record = settings_;
  record.clipped = Truncated(Download(stats()[kClipped].sums.View())[0]);
  record.processed = Truncated(stats()[kClipped].count);
  record.calls = Truncated(stats()[kCalls].count);
  record.calls_repaired = Truncated(stats()[kCallsRepaired].Means()[0]);
  return record;
}

double ClipGradientComponent::ClippedShare() const {
  return stats()[kClipped].count > 0 ? stats()[kClipped].Means()[0] : 0;
}

std::string ClipGradientComponent::DescribeState() const {
  return fmt::format(", clipped-proportion={:g}", ClippedShare());
}

ClipGradientComponent::Memo ClipGradientComponent::ReserveMemo(const Batch& batch, Arena& arena) const {
  return {TruncationMemo::Reserve(batch, arena), arena.Matrix(batch.OutputShape(CanRepair() ? settings_.dim : 0)),
          arena.Array<double>(4)};
}

void ClipGradientComponent::Propagate(const Batch& /*batch*/, ConstCuSubMatrix in, CuSubMatrix out, Memo& memo) const {
  memo.rows.judged = false;
  memo.may_repair = false;
  Copy(in, out);
}

void ClipGradientComponent::PrepareBackprop(const Batch& batch, ConstCuSubMatrix out_deriv, Memo& memo) {
  if (settings_.threshold == 0) return;
  if (settings_.norm_based) memo.rows.JudgeAndCount(Rule(), batch, out_deriv, stats()[kClipped]);
  ++stats()[kCalls].count;
  // Only norm-based clipping counts what it clips.
  memo.may_repair = CanRepair() && stats()[kClipped].count > 0 && batch.Toss(Coin::kSelfRepair, 0.5F);
  if (!memo.may_repair) return;
  doppio::Scale(0.0, memo.numbers);
  ChooseClipRepair({stats()[kClipped].count, settings_.repair_threshold, 2.0 * settings_.repair_scale},
                   stats()[kClipped].sums.View(), memo.numbers, stats()[kCallsRepaired].sums.View());
}

void ClipGradientComponent::Backprop(const Batch& batch, const BackpropViews& views, const Memo& memo) const {
  if (settings_.norm_based && settings_.threshold > 0) {
    memo.rows.Apply(Rule(), views);
  } else {
    Clamp(settings_.threshold, views.out_deriv, views.in_deriv);
  }
  if (!memo.may_repair) return;

  // With g the derivative, e the excess and |.| a sum of row norms: g -= strength * |g| / |e| * e, and then g is
  // scaled back to its former |g|.
  const CuSums norms = memo.numbers.subspan(1);
  const CuSums to_excess = memo.numbers.subspan(2);
  const CuSums to_repaired = memo.numbers.subspan(3);
  Excess(settings_.repair_target, views.in, memo.excess);
  AddRowNorms(views.in_deriv, batch.mask, norms);
  AddRowNorms(memo.excess, batch.mask, to_excess);
  FindRatio(norms, 0, to_excess);
  AddScaledBy({-1, {memo.numbers.data(), to_excess.data()}}, memo.excess, views.in_deriv);
  AddRowNorms(views.in_deriv, batch.mask, to_repaired);
  FindRatio(norms, 1, to_repaired);
  Copy(views.in_deriv, memo.excess);
  Fill(0, views.in_deriv);
  AddScaledBy({1, {to_repaired.data()}}, memo.excess, views.in_deriv);
}

}  // namespace doppio::nnet3
