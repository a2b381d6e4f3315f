#include "nnet3/component/statistics.h"

#include <algorithm>

#include "base/error.h"
#include "base/integer-math.h"

namespace doppio::nnet3 {
namespace {

// All input frames lie on the window's grid, and windows move forward with t, so both directions are spans.
PoolingWindows FindWindows(const InputPattern::Window& window, const Batch& batch, Arena& arena) {
  const auto count_before = [&](int32_t t) {
    return static_cast<int32_t>(std::lower_bound(batch.input_times.begin(), batch.input_times.end(), t) -
                                batch.input_times.begin());
  };
  std::vector<FrameSpan> inputs;
  for (const int32_t t : batch.times) {
    const int32_t anchor = t - FloorMod(t, window.period);
    inputs.push_back({count_before(anchor + window.first), count_before(anchor + window.last + 1)});
  }
  std::vector<FrameSpan> outputs;
  FrameSpan covering;
  for (int32_t frame = 0; frame < std::ssize(batch.input_times); ++frame) {
    while (covering.begin < std::ssize(inputs) && inputs[covering.begin].end <= frame) ++covering.begin;
    while (covering.end < std::ssize(inputs) && inputs[covering.end].begin <= frame) ++covering.end;
    outputs.push_back(covering);
  }
  return {arena.Keep(inputs), arena.Keep(outputs)};
}

}  // namespace

void StatisticsExtractionComponent::Record::Declare(Fields& f) {
  f.Add(input_dim, "input-dim", "<InputDim>", "Input dimension").Required().Dimension();
  f.Add(input_period, "input-period", "<InputPeriod>", "Distance between the frames that are summed")
      .Divides(output_period);
  f.Add(output_period, "output-period", "<OutputPeriod>", "Length of a block").Between(1, kMaxTimeOffset);
  f.Add(include_variance, "include-variance", "<IncludeVarinance>", "Sum the squares too");  // Kaldi's spelling.
}

InputPattern StatisticsExtractionComponent::Pattern() const {
  return {{},
          {{.period = settings_.output_period, .last = settings_.output_period - 1, .step = settings_.input_period}}};
}

StatisticsExtractionComponent::Memo StatisticsExtractionComponent::ReserveMemo(const Batch& batch, Arena& arena) const {
  return FindWindows(*Pattern().window, batch, arena);
}

void StatisticsExtractionComponent::Propagate(const Batch& batch, ConstCuSubMatrix in, CuSubMatrix out,
                                              Memo& memo) const {
  ExtractStatistics(memo, in, batch.input_mask, out);
}

void StatisticsExtractionComponent::Backprop(const Batch& /*batch*/, const BackpropViews& views,
                                             const Memo& memo) const {
  ExtractStatisticsBackprop(memo, views.in, views.out_deriv, views.in_deriv);
}

void StatisticsPoolingComponent::Record::Declare(Fields& f) {
  f.Add(input_dim, "input-dim", "<InputDim>", "The extraction's output dimension").Required().Between(2, kMaxDim);
  f.Add(input_period, "input-period", "<InputPeriod>", "The extraction's output period").Between(1, kMaxTimeOffset);
  f.Add(left_context, "left-context", "<LeftContext>", "Frames of the window before t").Between(0, kMaxDim);
  f.Add(right_context, "right-context", "<RightContext>", "Frames of the window after t").Between(0, kMaxDim);
  f.Add(rule.log_counts, "num-log-count-features", "<NumLogCountFeatures>", "Copies of ln count").Between(0, kMaxDim);
  f.Add(rule.stddevs, "output-stddevs", "<OutputStddevs>", "Turn the means of squares into deviations");
  f.Add(rule.variance_floor, "variance-floor", "<VarianceFloor>", "Least variance").Positive();
}

StatisticsPoolingComponent::StatisticsPoolingComponent(const Record& record) : settings_(record) {
  if (record.left_context + record.right_context == 0 || record.left_context % record.input_period != 0 ||
      record.right_context % record.input_period != 0) {
    Fail("left-context={} and right-context={} must be multiples of input-period={}, and not both 0",
         record.left_context, record.right_context, record.input_period);
  }
  if (record.rule.stddevs && record.input_dim % 2 == 0) {
    Fail("output-stddevs needs a count, sums and as many sums of squares, but input-dim={} is even", record.input_dim);
  }
}

InputPattern StatisticsPoolingComponent::Pattern() const {
  return {{},
          {{settings_.input_period, -settings_.left_context, settings_.right_context, settings_.input_period, true}}};
}

StatisticsPoolingComponent::Memo StatisticsPoolingComponent::ReserveMemo(const Batch& batch, Arena& arena) const {
  return {FindWindows(*Pattern().window, batch, arena), arena.Matrix(batch.OutputShape(1))};
}

void StatisticsPoolingComponent::Propagate(const Batch& /*batch*/, ConstCuSubMatrix in, CuSubMatrix out,
                                           Memo& memo) const {
  PoolStatistics(memo.windows, settings_.rule, in, memo.counts, out);
}

void StatisticsPoolingComponent::Backprop(const Batch& /*batch*/, const BackpropViews& views, const Memo& memo) const {
  PoolStatisticsBackprop(memo.windows, settings_.rule, memo.counts, views.out, views.out_deriv, views.in_deriv);
}

}  // namespace doppio::nnet3
