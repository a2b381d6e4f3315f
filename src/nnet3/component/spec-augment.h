// SpecAugment (Park et al., 2019): time warp, then frequency and time masks, drawn for each sequence over its own
// length. Masked cells get a constant, and derivative 0. Test mode is the identity.
#pragma once

#include "cudamatrix/spec-augment.h"
#include "nnet3/component/dropout.h"

namespace doppio::nnet3 {

struct SpecAugmentRecord {
  int32_t dim = 0;
  SpecAugmentRule rule{.frequency = {2, 0.34F}, .time = {10, 0.05F}};
  std::string mask_fill = "constant";
  std::string sampling = "inclusive";
  std::string policy;
  bool test_mode = false;

  void Declare(Fields& f);
  void Initialize(const Fields& f, ParameterRandom& random);
};

class SpecAugmentComponent final
    : public ComponentType<SpecAugmentComponent, MaskComponent<SpecAugmentRecord, SpecAugmentDraws>> {
 public:
  static constexpr std::string_view kType = "SpecAugmentComponent";
  explicit SpecAugmentComponent(const Record& record);

  Traits traits() const override { return {.in_place = settings().rule.time_warp == 0}; }
  bool MovesFrames() const override { return !settings().test_mode && settings().rule.time_warp > 0; }

  Memo ReserveMemo(const Batch& batch, Arena& arena) const override;
  void Propagate(const Batch& batch, ConstCuSubMatrix in, CuSubMatrix out, Memo& memo) const override;
  void Backprop(const Batch& batch, const BackpropViews& views, const Memo& memo) const override;
};

}  // namespace doppio::nnet3
