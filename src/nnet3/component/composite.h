#pragma once

#include <memory>
#include <vector>

#include "nnet3/component/component-type.h"
#include "nnet3/component/updatable-component.h"

namespace doppio::nnet3 {

struct CompositeMemo {
  std::vector<std::any> memos;
  std::vector<CuSubMatrix> values;  // The output of each part.
  std::vector<CuSubMatrix> derivs;  // The derivative with respect to its input.
  bool repairs = false;
};

// A chain of row-wise components that counts as one, for max-change too. Its parameters are those of its parts, end to
// end. The gradient call runs the chain again, since it gets no memo.
class CompositeComponent final
    : public ComponentType<CompositeComponent, ComponentWithMemo<CompositeMemo, UpdatableComponent>> {
 public:
  static constexpr std::string_view kType = "CompositeComponent";
  struct Parts final : CustomValue {
    std::vector<std::shared_ptr<const Component>> list;

    void ReadFrom(Reader& in) override;
    void WriteTo(Writer& out) const override;
  };
  struct Record {
    LearningOptions learning;
    int32_t max_rows = 4096;
    Parts parts;  // Those of ToRecord() refer to the composite's parameters.

    // For initialization.
    int32_t count = 0;
    std::string first_line;

    void Declare(Fields& f);
  };

  static std::unique_ptr<Component> FromConfig(const ConfigLine& line, ParameterRandom& random);

  explicit CompositeComponent(const Record& record);
  CompositeComponent(const CompositeComponent& other) : CompositeComponent(other.ToRecord()) {}
  CompositeComponent& operator=(const CompositeComponent&) = delete;
  Record ToRecord() const;

  int32_t InputDim() const override { return parts_.front()->InputDim(); }
  int32_t OutputDim() const override { return parts_.back()->OutputDim(); }
  Traits traits() const override { return {.backprop_reads_input = true}; }

  Memo ReserveMemo(const Batch& batch, Arena& arena) const override;
  void Propagate(const Batch& batch, ConstCuSubMatrix in, CuSubMatrix out, Memo& memo) const override;
  void StoreStats(const Batch& batch, ConstCuSubMatrix out, const Memo& memo) override;
  void PrepareBackprop(const Batch& batch, ConstCuSubMatrix out_deriv, Memo& memo) override;
  void Backprop(const Batch& batch, const BackpropViews& views, const Memo& memo) const override;

  std::vector<Preconditioner> MakePreconditioners() const override;
  void AddGradient(std::span<const ComponentUse> uses, Gradient& gradient, Arena& scratch) const override;

  void SetLearningRate(float rate) override;
  void Scale(float scale) override;
  void Add(float scale, const Component& other) override;
  void ZeroStats() override;
  void ListStatistics(std::vector<Statistic*>& list) override;
  bool IsFinite() const override;

 protected:
  std::string DescribeState() const override;

 private:
  void RunForward(const Batch& batch, ConstCuSubMatrix in, Memo& memo) const;
  void RunBackward(const Batch& batch, ConstCuSubMatrix in, ConstCuSubMatrix out_deriv, const Memo& memo) const;

  int32_t max_rows_;
  std::vector<std::shared_ptr<Component>> parts_;
};

}  // namespace doppio::nnet3
