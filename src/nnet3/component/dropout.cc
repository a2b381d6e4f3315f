#include "nnet3/component/dropout.h"

#include <cmath>

#include "base/error.h"
#include "base/integer-math.h"
#include "cudamatrix/dropout.h"
#include "cudamatrix/elementwise.h"

namespace doppio::nnet3 {

void DropoutRecord::Declare(Fields& f) {
  f.Add(dim, "dim", "<Dim>", "Input and output dimension").Required().Dimension();
  f.Add(proportion, "dropout-proportion", "<DropoutProportion>", "Chance of being zeroed").Required().Between(0, 1);
  f.Add(per_frame, "dropout-per-frame", "<DropoutPerFrame>", "Zero whole rows").Late();
  f.Add(test_mode, "test-mode", "<TestMode>", "Scale by the expected mask").Late();
}

bool DropoutComponent::SetDropoutProportion(float proportion) {
  settings().proportion = proportion;
  return true;
}

void DropoutComponent::Apply(const Batch& batch, ConstCuSubMatrix in, CuSubMatrix out) const {
  if (settings().test_mode || settings().proportion == 0) return CopyScaled(1 - settings().proportion, in, out);
  DropRandomly(batch.RandomForMasks(), settings().proportion, settings().per_frame, in, out);
}

void DropoutComponent::Propagate(const Batch& batch, ConstCuSubMatrix in, CuSubMatrix out, Memo& /*memo*/) const {
  Apply(batch, in, out);
}

void DropoutComponent::Backprop(const Batch& batch, const BackpropViews& views, const Memo& /*memo*/) const {
  Apply(batch, views.out_deriv, views.in_deriv);
}

void GeneralDropoutRecord::Declare(Fields& f) {
  f.Add(dim, "dim", "<Dim>", "Input and output dimension").Required().Dimension();
  f.Add(block_dim, "block-dim", "<BlockDim>", "Width after which the mask repeats").DefaultsTo(dim).Divides(dim);
  f.Add(time_period, "time-period", "<TimePeriod>", "Frames that share a mask; 0 for the whole sequence").AtLeast(0);
  f.Add(proportion, "dropout-proportion", "<DropoutProportion>", "Chance of being zeroed").Between(0, 1);
  f.Add(specaugment_max_proportion, "specaugment-max-proportion", "<SpecAugmentMaxProportion>",
        "If above 0, zero a cyclic band of up to this share of the columns instead")
      .Between(0, 1)
      .WrittenIf(specaugment_max_proportion != 0);
  f.Add(specaugment_max_regions, "specaugment-max-regions", "<SpecAugmentMaxRegions>",
        "Pieces that the band may break into")
      .Between(1, 1000)
      .WrittenIf(specaugment_max_proportion != 0 && specaugment_max_regions != 1);
  f.Add(test_mode, "test-mode", "<TestMode>", "Pass the input unchanged").BareToken();
  f.Add(continuous, "continuous", "<Continuous>", "Scale by a number within 1 +- 2 * proportion instead").BareToken();
}

GeneralDropoutComponent::GeneralDropoutComponent(const Record& record) : ComponentType(record) {
  if (record.continuous && record.specaugment_max_proportion > 0) {
    Fail("continuous=true cannot be combined with specaugment-max-proportion");
  }
}

bool GeneralDropoutComponent::SetDropoutProportion(float proportion) {
  settings().proportion = proportion;
  return true;
}

int32_t GeneralDropoutComponent::PeriodOf(int32_t t) const {
  return HasOneMaskPerSequence() ? 0 : FloorDiv(t, settings().time_period);
}

GeneralDropoutComponent::Memo GeneralDropoutComponent::ReserveMemo(const Batch& batch, Arena& arena) const {
  const int32_t periods = PeriodOf(batch.times.back()) - PeriodOf(batch.times.front()) + 1;
  return {arena.Matrix({periods, batch.sequences, settings().dim})};
}

ConstCuSubMatrix GeneralDropoutComponent::MaskOf(const Memo& memo) const {
  const bool idle = settings().test_mode || (settings().proportion == 0 && settings().specaugment_max_proportion == 0);
  return idle ? CuSubMatrix() : memo.mask;
}

void GeneralDropoutComponent::DrawMask(const Batch& batch, const Memo& memo) const {
  const Record& s = settings();
  if (MaskOf(memo).empty()) return;
  if (s.specaugment_max_proportion == 0)
    return DrawDropoutMask(batch.RandomForMasks(), s.proportion, s.continuous, s.block_dim, memo.mask);
  const auto max_zeros =
      static_cast<int32_t>(std::lround(static_cast<float>(s.block_dim) * s.specaugment_max_proportion));
  DrawFrequencyMask(batch.RandomForMasks(), max_zeros, s.specaugment_max_regions, s.block_dim, memo.mask);
}

void GeneralDropoutComponent::Apply(const Batch& batch, const Memo& memo, ConstCuSubMatrix in, CuSubMatrix out) const {
  const ConstCuSubMatrix mask = MaskOf(memo);
  if (mask.empty()) return Copy(in, out);
  for (int32_t first = 0, end = 0; first < in.frames(); first = end) {
    const int32_t period = PeriodOf(batch.times[first]);
    while (end < in.frames() && PeriodOf(batch.times[end]) == period) ++end;
    Multiply(in.Frames(first, end - first), mask.Frames(period - PeriodOf(batch.times.front()), end - first, 0),
             out.Frames(first, end - first));
  }
}

void GeneralDropoutComponent::Propagate(const Batch& batch, ConstCuSubMatrix in, CuSubMatrix out, Memo& memo) const {
  DrawMask(batch, memo);
  Apply(batch, memo, in, out);
}

void GeneralDropoutComponent::Backprop(const Batch& batch, const BackpropViews& views, const Memo& memo) const {
  Apply(batch, memo, views.out_deriv, views.in_deriv);
}

void DropoutMaskComponent::Record::Declare(Fields& f) {
  f.Add(dim, "output-dim", "<OutputDim>", "Number of masks in a row").Required().Dimension();
  f.Add(proportion, "dropout-proportion", "<DropoutProportion>", "Chance of being zero").Between(0, 1);
  f.Add(test_mode, "test-mode", "<TestMode>", "Give the expected mask").Late();
  f.Add(continuous, "continuous", "<Continuous>", "Give a number within 1 +- 2 * proportion instead").BareToken();
}

bool DropoutMaskComponent::SetDropoutProportion(float proportion) {
  settings_.proportion = proportion;
  return true;
}

void DropoutMaskComponent::Forward(const Batch& batch, Spliced /*in*/, CuSubMatrix out, std::any& /*memo*/) const {
  const Record& s = settings_;
  if (s.test_mode || s.proportion == 0) return Fill(s.continuous ? 1 : 1 - s.proportion, out);
  DrawGateMask(batch.RandomForMasks(), s.proportion, s.continuous, out);
}

void TimeMaskRecord::Declare(Fields& f) {
  f.Add(dim, "dim", "<Dim>", "Input and output dimension").Required().Dimension();
  f.Add(zeroed_proportion, "zeroed-proportion", "<ZeroedProportion>", "Share of frames to zero").Between(0, 1);
  f.Add(max_frames, "time-mask-max-frames", "<TimeMaskMaxFrames>", "Longest zeroed run").Between(2, kMaxDim);
  f.Stored(test_mode, "<TestMode>").BareToken();
}

SpecAugmentTimeMaskComponent::Memo SpecAugmentTimeMaskComponent::ReserveMemo(const Batch& batch, Arena& arena) const {
  return {arena.Matrix(batch.OutputShape(1))};
}

void SpecAugmentTimeMaskComponent::Propagate(const Batch& batch, ConstCuSubMatrix in, CuSubMatrix out,
                                             Memo& memo) const {
  if (IsIdentity()) return Copy(in, out);
  DrawTimeMask(batch.RandomForMasks(), settings().zeroed_proportion, settings().max_frames, memo.mask);
  MaskRows(memo.mask, in, out);
}

void SpecAugmentTimeMaskComponent::Backprop(const Batch& /*batch*/, const BackpropViews& views,
                                            const Memo& memo) const {
  if (IsIdentity()) return Copy(views.out_deriv, views.in_deriv);
  MaskRows(memo.mask, views.out_deriv, views.in_deriv);
}

}  // namespace doppio::nnet3
