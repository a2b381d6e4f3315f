// Kaldi's random masks. Each applies the same mask to the value and to the derivative.
#pragma once

#include "nnet3/component/component-type.h"

namespace doppio::nnet3 {

// The base of components that multiply by a random mask. Record has `dim` and `test_mode`.
template <typename RecordType, typename MemoType>
class MaskComponent : public ComponentWithMemo<MemoType>, public RandomComponent {
 public:
  using Record = RecordType;

  explicit MaskComponent(const Record& record) : settings_(record) {}
  Record ToRecord() const { return settings_; }

  int32_t InputDim() const override { return settings_.dim; }
  int32_t OutputDim() const override { return settings_.dim; }
  Traits traits() const override { return {.in_place = true}; }
  void SetTestMode(bool test_mode) override { settings_.test_mode = test_mode; }

 protected:
  Record& settings() { return settings_; }
  const Record& settings() const { return settings_; }

 private:
  Record settings_;
};

struct DropoutRecord {
  int32_t dim = 0;
  float proportion = 0;
  bool per_frame = false;
  bool test_mode = false;
  void Declare(Fields& f);
};

// Zeroes elements or whole rows, without rescaling. So in test mode, y = (1 - proportion) * x.
class DropoutComponent final : public ComponentType<DropoutComponent, MaskComponent<DropoutRecord, NoMemo>> {
 public:
  static constexpr std::string_view kType = "DropoutComponent";
  using ComponentType::ComponentType;

  bool SetDropoutProportion(float proportion) override;
  void Propagate(const Batch& batch, ConstCuSubMatrix in, CuSubMatrix out, Memo& memo) const override;
  void Backprop(const Batch& batch, const BackpropViews& views, const Memo& memo) const override;

 private:
  void Apply(const Batch& batch, ConstCuSubMatrix in, CuSubMatrix out) const;
};

struct GeneralDropoutRecord {
  int32_t dim = 0;
  int32_t block_dim = 0;
  int32_t time_period = 0;
  float proportion = 0.5F;
  float specaugment_max_proportion = 0;
  int32_t specaugment_max_regions = 1;
  bool test_mode = false;
  bool continuous = false;
  void Declare(Fields& f);
};

struct MaskMemo {
  CuSubMatrix mask;
};

// One mask for all frames of a sequence, or of each time period. With specaugment-max-proportion it is a frequency
// mask.
class GeneralDropoutComponent final
    : public ComponentType<GeneralDropoutComponent, MaskComponent<GeneralDropoutRecord, MaskMemo>> {
 public:
  static constexpr std::string_view kType = "GeneralDropoutComponent";
  explicit GeneralDropoutComponent(const Record& record);

  bool SetDropoutProportion(float proportion) override;
  Memo ReserveMemo(const Batch& batch, Arena& arena) const override;
  void Propagate(const Batch& batch, ConstCuSubMatrix in, CuSubMatrix out, Memo& memo) const override;
  void Backprop(const Batch& batch, const BackpropViews& views, const Memo& memo) const override;

  // For the planner's fused passes. The mask has one frame per time period, and is empty if nothing is dropped.
  bool HasOneMaskPerSequence() const { return settings().time_period == 0; }
  void DrawMask(const Batch& batch, const Memo& memo) const;
  ConstCuSubMatrix MaskOf(const Memo& memo) const;

 private:
  int32_t PeriodOf(int32_t t) const;
  void Apply(const Batch& batch, const Memo& memo, ConstCuSubMatrix in, CuSubMatrix out) const;
};

// A mask for another component to apply, such as an LSTM. It reads nothing, so its node names itself as its input.
class DropoutMaskComponent final : public ComponentType<DropoutMaskComponent, Component>, public RandomComponent {
 public:
  static constexpr std::string_view kType = "DropoutMaskComponent";
  struct Record {
    int32_t dim = 0;
    float proportion = 0.5F;
    bool test_mode = false;
    bool continuous = false;
    void Declare(Fields& f);
  };

  explicit DropoutMaskComponent(const Record& record) : settings_(record) {}
  Record ToRecord() const { return settings_; }

  int32_t InputDim() const override { return settings_.dim; }
  int32_t OutputDim() const override { return settings_.dim; }
  Traits traits() const override { return {}; }
  InputPattern Pattern() const override { return {.offsets = {}}; }
  void Forward(const Batch& batch, Spliced in, CuSubMatrix out, std::any& memo) const override;
  void Backward(const Batch& /*batch*/, const BackpropViews& /*views*/, std::any& /*memo*/) const override {}

  void SetTestMode(bool test_mode) override { settings_.test_mode = test_mode; }
  bool SetDropoutProportion(float proportion) override;

 private:
  Record settings_;
};

struct TimeMaskRecord {
  int32_t dim = 0;
  float zeroed_proportion = 0.25F;
  int32_t max_frames = 10;
  bool test_mode = false;
  void Declare(Fields& f);
};

// Zeroes runs of frames, without rescaling.
class SpecAugmentTimeMaskComponent final
    : public ComponentType<SpecAugmentTimeMaskComponent, MaskComponent<TimeMaskRecord, MaskMemo>> {
 public:
  static constexpr std::string_view kType = "SpecAugmentTimeMaskComponent";
  using ComponentType::ComponentType;

  Memo ReserveMemo(const Batch& batch, Arena& arena) const override;
  void Propagate(const Batch& batch, ConstCuSubMatrix in, CuSubMatrix out, Memo& memo) const override;
  void Backprop(const Batch& batch, const BackpropViews& views, const Memo& memo) const override;

 private:
  bool IsIdentity() const { return settings().test_mode || settings().zeroed_proportion == 0; }
};

}  // namespace doppio::nnet3
