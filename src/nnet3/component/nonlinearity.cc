#include "nnet3/component/nonlinearity.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/error.h"
#include "cudamatrix/elementwise.h"
#include "nnet3/component/summary.h"
#include "nnet3/component/values.h"

namespace doppio::nnet3 {

void NonlinearityRecord::Declare(Fields& f) {
  f.Add(dim, "dim", "<Dim>", "Input and output dimension").Required().Dimension();
  f.Add(block_dim, "block-dim", "<BlockDim>", "Width of the blocks that a rectifier repairs alike")
      .DefaultsTo(dim)
      .Divides(dim)
      .WrittenIf(block_dim != dim);
  f.Stored(value_avg, "<ValueAvg>");
  f.Stored(deriv_avg, "<DerivAvg>");
  f.Stored(count, "<Count>");
  f.Stored(oderiv_rms, "<OderivRms>").Late();
  f.Stored(oderiv_count, "<OderivCount>").Late();
  f.Stored(num_dims_self_repaired, "<NumDimsSelfRepaired>").Late();
  f.Stored(num_dims_processed, "<NumDimsProcessed>").Late();
  f.Add(lower_threshold, "self-repair-lower-threshold", "<SelfRepairLowerThreshold>",
        "Repair units whose mean slope is below this; by default 0.05, or 0.2 for tanh")
      .WrittenIf(lower_threshold != kUnset);
  f.Add(upper_threshold, "self-repair-upper-threshold", "<SelfRepairUpperThreshold>",
        "Repair rectifiers whose mean slope is above this; by default 0.95")
      .WrittenIf(upper_threshold != kUnset);
  f.Add(self_repair_scale, "self-repair-scale", "<SelfRepairScale>", "Strength of self-repair, usually 1e-05")
      .Between(0, 0.1)
      .WrittenIf(self_repair_scale != 0);
}

Nonlinearity::Nonlinearity(Activation activation, const Record& record) : activation_(activation), settings_(record) {
  if (IsPointwise() && activation != Activation::kRectifier && record.upper_threshold != Record::kUnset) {
    Fail("self-repair-upper-threshold applies only to RectifiedLinearComponent");
  }
  DoubleVector mean_squares = Converted<double>(record.oderiv_rms);
  for (double& value : mean_squares) value *= value;
  stats().emplace_back(record.dim, Converted<double>(record.value_avg), record.count);
  stats().emplace_back(record.dim, Converted<double>(record.deriv_avg), record.count);
  stats().emplace_back(record.dim, mean_squares, record.oderiv_count);
  stats().push_back(Statistic::OfSums(1, {record.num_dims_self_repaired}, record.num_dims_processed));
}

Nonlinearity::Record Nonlinearity::ToRecord() const {
  const auto means = [&](Stat stat) {
    return stats()[stat].count != 0 ? Converted<float>(stats()[stat].Means()) : Vector();
  };
  Record record = settings_;
  record.value_avg = means(kValues);
  record.deriv_avg = IsPointwise() ? means(kSlopes) : Vector();
  record.count = stats()[kValues].count;
  record.oderiv_rms.clear();
  if (stats()[kDerivSquares].count != 0) {
    for (const double square : stats()[kDerivSquares].Means()) {
      record.oderiv_rms.push_back(static_cast<float>(std::sqrt(std::max(0.0, square))));  // Weights can be negative.
    }
  }
  record.oderiv_count = stats()[kDerivSquares].count;
  record.num_dims_self_repaired = Download(stats()[kRepairs].sums.View())[0];
  record.num_dims_processed = stats()[kRepairs].count;
  return record;
}

std::string Nonlinearity::DescribeState() const {
  const Record record = ToRecord();
  std::string text;
  if (record.count > 0) {
    text += fmt::format(", count={:.3g}, self-repaired-proportion={:g}, value-avg={}", record.count,
                        stats()[kRepairs].Means()[0], Summarize(Converted<double>(record.value_avg)));
    if (IsPointwise()) text += ", deriv-avg=" + Summarize(Converted<double>(record.deriv_avg));
  }
  if (record.oderiv_count > 0) {
    text += fmt::format(", oderiv-rms={}, oderiv-count={:g}", Summarize(Converted<double>(record.oderiv_rms)),
                        record.oderiv_count);
  }
  return text;
}

Nonlinearity::Memo Nonlinearity::ReserveMemo(const Batch& /*batch*/, Arena& arena) const {
  return {arena.Vector(settings_.dim), {}};
}

void Nonlinearity::Propagate(const Batch& /*batch*/, ConstCuSubMatrix in, CuSubMatrix out, Memo& memo) const {
  memo.repair = {};
  Activate(activation_, in, out);
}

void Nonlinearity::Backprop(const Batch& /*batch*/, const BackpropViews& views, const Memo& memo) const {
  ActivationBackprop(activation_, views.out, views.out_deriv, memo.repair, views.in_deriv);
}

// Decides whether this call's rows join the statistics, and counts them if so.
bool Nonlinearity::CountRows(const Batch& batch) {
  if (!batch.store_stats || activation_ == Activation::kLogSoftmax) return false;
  if (IsPointwise() && stats()[kValues].count != 0 && !batch.Toss(Coin::kStoreStats, 0.5F)) return false;
  stats()[kValues].count += static_cast<double>(batch.ValidRows());
  stats()[kSlopes].count = stats()[kValues].count;
  return true;
}

void Nonlinearity::StoreStats(const Batch& batch, ConstCuSubMatrix out, const Memo& /*memo*/) {
  if (!CountRows(batch)) return;
  AddColumnSums(out, batch.mask, stats()[kValues].sums.View());
  if (IsPointwise()) AddSlopeSums(activation_, out, batch.mask, stats()[kSlopes].sums.View());
}

void Nonlinearity::StoreRectifierStats(const Batch& batch, ColumnMoments moments) {
  if (!CountRows(batch)) return;
  Axpby(1.0, moments.sum, 1.0, stats()[kValues].sums.View());
  Axpby(1.0, moments.positive, 1.0, stats()[kSlopes].sums.View());
}

CuSums Nonlinearity::DerivSquaresToAddTo(const Batch& batch) {
  Statistic& squares = stats()[kDerivSquares];
  if (squares.count != 0 && !batch.Toss(Coin::kStoreDerivStats, 0.75F)) return {};
  squares.count += static_cast<double>(batch.ValidRows());
  return squares.sums.View();
}

void Nonlinearity::ChooseRepair(const Batch& batch, Memo& memo) {
  memo.repair = {};
  if (!IsPointwise()) return;
  const double count = stats()[kSlopes].count;
  if (settings_.self_repair_scale == 0 || count == 0 || !batch.Toss(Coin::kSelfRepair, 0.5F)) return;

  const bool rectifier = activation_ == Activation::kRectifier;
  const auto threshold = [&](float setting, double usual) {
    return count * (setting == Record::kUnset ? usual : setting);
  };
  const RepairRule rule{
      .block_dim = rectifier ? settings_.block_dim : settings_.dim,
      .lower = threshold(settings_.lower_threshold, activation_ == Activation::kTanh ? 0.2 : 0.05),
      .upper = threshold(settings_.upper_threshold, rectifier ? 0.95 : std::numeric_limits<double>::infinity()),
      .strength = 2 * settings_.self_repair_scale};
  const int32_t times = batch.shard.first == 0 ? 1 : 0;  // All ranks choose alike, and one counts that.
  ChooseRepairs(stats()[kSlopes].sums.View(), rule, memo.repair_storage, stats()[kRepairs].sums.View().first(times));
  stats()[kRepairs].count += times * rule.block_dim;
  memo.repair = memo.repair_storage;
}

void Nonlinearity::PrepareBackprop(const Batch& batch, ConstCuSubMatrix out_deriv, Memo& memo) {
  const CuSums squares = DerivSquaresToAddTo(batch);
  if (!squares.empty()) AddColumnSquares(out_deriv, batch.mask, squares);
  ChooseRepair(batch, memo);
}

}  // namespace doppio::nnet3
