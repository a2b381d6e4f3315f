#pragma once

#include "cudamatrix/reverse.h"
#include "nnet3/component/component-type.h"

namespace doppio::nnet3 {

struct SequenceReverseMemo {
  Partners partners;
  std::span<const int32_t> frames;  // For each output frame, the input frame of the same time.
  std::span<const int32_t> places;  // The inverse, or -1.
};

// Reverses each sequence in time. A sequence is all the frames at which the input is computable for it: context is
// included, padding is not, and it does not matter which outputs are asked for. So two reversals undo each other.
class SequenceReverseComponent final
    : public ComponentType<SequenceReverseComponent, ComponentWithMemo<SequenceReverseMemo>> {
 public:
  static constexpr std::string_view kType = "SequenceReverseComponent";
  struct Record {
    int32_t dim = 0;
    void Declare(Fields& f);
  };

  explicit SequenceReverseComponent(const Record& record) : settings_(record) {}
  Record ToRecord() const { return settings_; }

  int32_t InputDim() const override { return settings_.dim; }
  int32_t OutputDim() const override { return settings_.dim; }
  Traits traits() const override { return {}; }
  InputPattern Pattern() const override;

  Memo ReserveMemo(const Batch& batch, Arena& arena) const override;
  void Propagate(const Batch& batch, ConstCuSubMatrix in, CuSubMatrix out, Memo& memo) const override;
  void Backprop(const Batch& batch, const BackpropViews& views, const Memo& memo) const override;

 private:
  Record settings_;
};

}  // namespace doppio::nnet3
