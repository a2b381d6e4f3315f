#include "nnet3/component/attention.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "cudamatrix/elementwise.h"
#include "nnet3/component/summary.h"
#include "nnet3/component/values.h"

namespace doppio::nnet3 {

void RestrictedAttentionComponent::Record::Declare(Fields& f) {
  f.Add(heads, "num-heads", "<NumHeads>", "Heads, which stand one after another in the input and output").Dimension();
  f.Add(key_dim, "key-dim", "<KeyDim>", "Dimension of a head's key and of its query").Required().Dimension();
  f.Add(value_dim, "value-dim", "<ValueDim>", "Dimension of a head's value").Required().Dimension();
  f.Add(left, "num-left-inputs", "<NumLeftInputs>", "Positions before t").Required().Between(0, kMaxTimeOffset);
  f.Add(right, "num-right-inputs", "<NumRightInputs>", "Positions after t").Required().Between(0, kMaxTimeOffset);
  f.Add(stride, "time-stride", "<TimeStride>", "Frames between positions").Between(1, kMaxTimeOffset);
  f.Add(left_required, "num-left-inputs-required", "<NumLeftInputsRequired>",
        "Positions before t that must be computable; negative for all");
  f.Add(right_required, "num-right-inputs-required", "<NumRightInputsRequired>",
        "Positions after t that must be computable; negative for all");
  f.Add(output_context, "output-context", "<OutputContext>", "Follow each head's value with its weights");
  f.Add(key_scale, "key-scale", "<KeyScale>", "Multiplies query . key; negative for 1 / sqrt(key-dim)");
  f.Stored(count, "<StatsCount>");
  f.Stored(entropies, "<EntropyStats>");
  f.Stored(posteriors, "<PosteriorStats>");
}

void RestrictedAttentionComponent::Record::Initialize(const Fields& /*f*/, ParameterRandom& /*random*/) {
  if (left_required < 0) left_required = left;
  if (right_required < 0) right_required = right;
  if (key_scale < 0) key_scale = static_cast<float>(1 / std::sqrt(key_dim));
}

RestrictedAttentionComponent::RestrictedAttentionComponent(const Record& record) : settings_(record) {
  if (record.left + record.right == 0) Fail("num-left-inputs and num-right-inputs are both 0");
  if (std::min(record.left_required, record.right_required) < 0 || record.left_required > record.left ||
      record.right_required > record.right) {
    Fail("{} left and {} right inputs are required, but there are {} and {}", record.left_required,
         record.right_required, record.left, record.right);
  }
  if (std::max(record.left, record.right) * record.stride > kMaxTimeOffset) {
    Fail("the positions reach further than the limit of {} frames", kMaxTimeOffset);
  }
  const AttentionLayout layout = Layout();
  if (int64_t{record.heads} * layout.head_input_dim() > kMaxDim) {
    Fail("{} heads of dimension {} are above the limit of {}", record.heads, layout.head_input_dim(), kMaxDim);
  }
  stats().push_back(Statistic::OfSums(record.heads, record.entropies, record.count));
  stats().push_back(Statistic::OfSums(size_t{1} * record.heads * layout.positions,
                                      Converted<double>(record.posteriors.values()), record.count));
}

RestrictedAttentionComponent::Record RestrictedAttentionComponent::ToRecord() const {
  Record record = settings_;
  record.count = stats()[kEntropies].count;
  record.entropies = {};
  record.posteriors = {};
  if (record.count == 0) return record;
  record.entropies = Download(stats()[kEntropies].sums.View());
  record.posteriors = {record.heads, Layout().positions, Download(stats()[kPosteriors].sums.View())};
  return record;
}

std::string RestrictedAttentionComponent::DescribeState() const {
  constexpr int32_t kHeadsShown = 5;
  const int32_t positions = Layout().positions;
  std::string text = fmt::format(
      ", context-dim={}, num-left-inputs-required={}, num-right-inputs-required={}, output-context={}, key-scale={:g}",
      positions, settings_.left_required, settings_.right_required, settings_.output_context, settings_.key_scale);
  if (stats()[kEntropies].count == 0) return text;
  text += ", entropy=" + ListValues(stats()[kEntropies].Means());
  const DoubleVector posteriors = stats()[kPosteriors].Means();
  for (int32_t head = 0; head < std::min(settings_.heads, kHeadsShown); ++head) {
    text += fmt::format(", posterior-stats[{}]={}", head,
                        ListValues(std::span(posteriors).subspan(static_cast<size_t>(head) * positions, positions)));
  }
  return text + fmt::format(", stats-count={:g}", stats()[kEntropies].count);
}

AttentionLayout RestrictedAttentionComponent::Layout() const {
  return {settings_.heads, settings_.key_dim,   settings_.value_dim,     settings_.left + 1 + settings_.right,
          settings_.left,  settings_.key_scale, settings_.output_context};
}

InputPattern RestrictedAttentionComponent::Pattern() const {
  const int32_t stride = settings_.stride;
  InputPattern pattern{{}, {{.first = -settings_.left * stride, .last = settings_.right * stride, .step = stride}}};
  for (int32_t j = -settings_.left_required; j <= settings_.right_required; ++j) pattern.offsets.push_back(j * stride);
  return pattern;
}

RestrictedAttentionComponent::Memo RestrictedAttentionComponent::ReserveMemo(const Batch& batch, Arena& arena) const {
  AttentionLayout layout = Layout();
  std::vector<int32_t> inputs(batch.times.size() * layout.positions, AttentionLayout::kNoFrame);
  std::vector<int32_t> outputs(batch.input_times.size() * layout.positions, AttentionLayout::kNoFrame);
  for (int32_t f = 0; f < std::ssize(batch.times); ++f) {
    for (int32_t j = 0; j < layout.positions; ++j) {
      const int32_t t = batch.times[f] + (j - settings_.left) * settings_.stride;
      const auto found = std::lower_bound(batch.input_times.begin(), batch.input_times.end(), t);
      if (found == batch.input_times.end() || *found != t) continue;
      const auto frame = static_cast<int32_t>(found - batch.input_times.begin());
      inputs[f * layout.positions + j] = frame;
      outputs[frame * layout.positions + j] = f;
    }
  }
  layout.inputs = arena.Keep(inputs);
  layout.outputs = arena.Keep(outputs);
  const Shape shape = batch.OutputShape(layout.heads * layout.positions);
  return {layout, arena.Matrix(shape), arena.Matrix(shape)};
}

void RestrictedAttentionComponent::Propagate(const Batch& /*batch*/, ConstCuSubMatrix in, CuSubMatrix out,
                                             Memo& memo) const {
  Attend(memo.layout, in, memo.weights, out);
}

void RestrictedAttentionComponent::StoreStats(const Batch& batch, ConstCuSubMatrix /*out*/, const Memo& memo) {
  if (!batch.store_stats || !batch.Toss(Coin::kStoreStats, 2.0F / 3)) return;
  AddEntropies(memo.layout.positions, memo.weights, batch.mask, stats()[kEntropies].sums.View());
  AddColumnSums(memo.weights, batch.mask, stats()[kPosteriors].sums.View());
  for (Statistic& statistic : stats()) statistic.count += static_cast<double>(batch.ValidRows());
}

void RestrictedAttentionComponent::Backprop(const Batch& /*batch*/, const BackpropViews& views,
                                            const Memo& memo) const {
  AttendBackprop(memo.layout, views.in, memo.weights, views.out_deriv, memo.score_derivs, views.in_deriv);
}

}  // namespace doppio::nnet3
