// Components whose output columns each sum, measure, pool or pick some columns of the input.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "cudamatrix/column-groups.h"
#include "nnet3/component/component-type.h"

namespace doppio::nnet3 {

class ColumnGroupFamily : public ComponentWithMemo<NoMemo> {
 public:
  // IndexLists in host memory.
  struct Lists {
    std::vector<int32_t> starts{0};
    std::vector<int32_t> items;

    int32_t size() const { return static_cast<int32_t>(starts.size()) - 1; }
    std::span<const int32_t> operator[](int32_t i) const {
      return {items.data() + starts[i], items.data() + starts[i + 1]};
    }
    void EndList() { starts.push_back(static_cast<int32_t>(items.size())); }
  };

  // `members` has the input columns of each output column. The last input column is among them.
  ColumnGroupFamily(Reduction reduction, const Lists& members, float scale = 1);

  int32_t InputDim() const override { return groups_.size(); }
  int32_t OutputDim() const override { return members_.size(); }
  Traits traits() const override { return {reduction_ != Reduction::kSum, reduction_ != Reduction::kSum}; }
  void Propagate(const Batch& batch, ConstCuSubMatrix in, CuSubMatrix out, Memo& memo) const override;
  void Backprop(const Batch& batch, const BackpropViews& views, const Memo& memo) const override;

 private:
  class CuLists {
   public:
    explicit CuLists(const Lists& lists) : starts_(lists.starts), items_(lists.items) {}
    IndexLists View() const { return {starts_.View(), items_.View()}; }
    int32_t size() const { return static_cast<int32_t>(starts_.size()) - 1; }

   private:
    CuArray<int32_t> starts_;
    CuArray<int32_t> items_;
  };

  Reduction reduction_;
  float scale_;
  CuLists members_;
  CuLists groups_;  // Of each input column.
};

struct BlockDims {
  int32_t input_dim = 0;
  int32_t output_dim = 0;
  void Declare(Fields& f);
};

// y = scale * the sum of the consecutive blocks of x.
class SumBlockComponent final : public ComponentType<SumBlockComponent, ColumnGroupFamily> {
 public:
  static constexpr std::string_view kType = "SumBlockComponent";
  struct Record : BlockDims {
    float scale = 1;
    void Declare(Fields& f);
  };

  explicit SumBlockComponent(const Record& record);
  Record ToRecord() const { return settings_; }

 private:
  Record settings_;
};

// The 2-norm of each group of consecutive columns.
class PnormComponent final : public ComponentType<PnormComponent, ColumnGroupFamily> {
 public:
  static constexpr std::string_view kType = "PnormComponent";
  using Record = BlockDims;

  explicit PnormComponent(const Record& record);
  Record ToRecord() const { return {InputDim(), OutputDim()}; }
};

// The sum of each group of consecutive columns.
class SumGroupComponent final : public ComponentType<SumGroupComponent, ColumnGroupFamily> {
 public:
  static constexpr std::string_view kType = "SumGroupComponent";
  struct Record {
    std::vector<int32_t> sizes;

    // For initialization.
    std::string sizes_text = {};
    BlockDims dims = {};

    void Declare(Fields& f);
    void Initialize(const Fields& f, ParameterRandom& random);
  };

  explicit SumGroupComponent(const Record& record);
  Record ToRecord() const { return {sizes_}; }

 private:
  std::vector<int32_t> sizes_;
};

// Maxima over windows of a row, which is an X x Y x Z array with z running fastest.
class MaxpoolingComponent final : public ComponentType<MaxpoolingComponent, ColumnGroupFamily> {
 public:
  static constexpr std::string_view kType = "MaxpoolingComponent";
  struct Record {
    std::array<int32_t, 3> dims{};
    std::array<int32_t, 3> sizes{};
    std::array<int32_t, 3> steps{};
    void Declare(Fields& f);
  };

  explicit MaxpoolingComponent(const Record& record);
  Record ToRecord() const { return settings_; }

 private:
  Record settings_;
};

// With k blocks in the input, the output at the index x is block x mod k of the input at x / k.
class DistributeComponent final : public ComponentType<DistributeComponent, ComponentWithMemo<NoMemo>> {
 public:
  static constexpr std::string_view kType = "DistributeComponent";
  using Record = BlockDims;

  explicit DistributeComponent(const Record& record) : settings_(record) {}
  Record ToRecord() const { return settings_; }

  int32_t InputDim() const override { return settings_.input_dim; }
  int32_t OutputDim() const override { return settings_.output_dim; }
  Traits traits() const override { return {}; }
  InputPattern Pattern() const override { return {.x_divisor = InputDim() / OutputDim()}; }
  void Propagate(const Batch& batch, ConstCuSubMatrix in, CuSubMatrix out, Memo& memo) const override;
  void Backprop(const Batch& batch, const BackpropViews& views, const Memo& memo) const override;

 private:
  int32_t FirstCol(const Batch& batch) const;

  Record settings_;
};

}  // namespace doppio::nnet3
