// The component interface: Propagate, Backprop and a Memo that carries what the one has to tell the other.
//
// A component maps views to views, and never asks which device holds them. What it writes in padding rows is zeroed
// afterwards, and a window's padding arrives as zeros, so only statistics need to look at the mask.
#pragma once

#include <any>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cudamatrix/memory.h"
#include "cudamatrix/views.h"
#include "io/writer.h"
#include "nnet3/component/batch.h"

namespace doppio {

class Fields;

// The input frames that the output at time t reads.
struct InputPattern {
  // The computable ones of anchor + first, anchor + first + step, ... anchor + last, where the anchor is t rounded down
  // to a multiple of the period. There must be at least one.
  struct Window {
    static constexpr int32_t kUnbounded = 1 << 29;

    int32_t period = 1;
    int32_t first = 0;
    int32_t last = 0;
    int32_t step = 1;
    bool only_at_anchors = false;  // Whether the output exists only where t is an anchor.

    bool IsWholeSequence() const { return first == -kUnbounded; }
  };

  // All of these must be computable. Without a window, the component gets the input at each, side by side.
  std::vector<int32_t> offsets{0};

  // With one, it gets a single matrix of all the frames that any output reads.
  std::optional<Window> window;

  // The offsets that need not be computable after all. They read as zeros where they are not.
  std::vector<int32_t> optional_offsets = {};

  // The output at the index x reads the input at x / x_divisor, rounded down.
  int32_t x_divisor = 1;
};

// What the planner may assume.
struct Traits {
  bool backprop_reads_input = false;
  bool backprop_reads_output = false;
  bool in_place = false;  // The output may be the input, and the input derivative the output derivative.
  bool spliced = false;   // Takes its input in pieces, and can add to an input derivative.
};

struct BackpropViews {
  ConstCuSubMatrix in;   // Empty unless the traits ask for it.
  ConstCuSubMatrix out;  // Likewise.
  ConstCuSubMatrix out_deriv;
  CuSubMatrix in_deriv;

  // A spliced component is called once for each piece that needs a derivative.
  int32_t first_col = 0;  // Of the piece, within the whole input.
  bool add = false;
};

// Sums with their count. Scaling and adding models acts on both, so that an average has count-weighted means.
struct Statistic {
  CuArray<double> sums;
  double count = 0;

  Statistic() = default;
  explicit Statistic(size_t size) : sums(size) {}

  // From the means that files hold, which are the sums themselves if the count is 0. Empty means are zeros.
  Statistic(size_t size, const DoubleVector& means, double stored_count);
  static Statistic OfSums(size_t size, const DoubleVector& sums, double count);

  DoubleVector Means() const;
  void Scale(double scale);
  void Add(double scale, const Statistic& other);
};

class Component {
 public:
  virtual ~Component() = default;

  // These four come from ComponentType.
  virtual std::string_view Type() const = 0;
  virtual std::unique_ptr<Component> Clone() const = 0;
  virtual void Write(Writer& out) const = 0;
  virtual std::string Info() const = 0;

  virtual int32_t InputDim() const = 0;
  virtual int32_t OutputDim() const = 0;
  virtual Traits traits() const = 0;
  virtual InputPattern Pattern() const { return {}; }

  // The executor's view of the calls of ComponentWithMemo, where they are described.
  virtual std::any NewMemo(const Batch& /*batch*/, Arena& /*arena*/) const { return {}; }
  virtual void Forward(const Batch& batch, Spliced in, CuSubMatrix out, std::any& memo) const = 0;
  virtual void Backward(const Batch& batch, const BackpropViews& views, std::any& memo) const = 0;
  virtual void AfterForward(const Batch& /*batch*/, ConstCuSubMatrix /*out*/, std::any& /*memo*/) {}
  virtual void BeforeBackward(const Batch& /*batch*/, ConstCuSubMatrix /*out_deriv*/, std::any& /*memo*/) {}

  // Both act on trainable parameters and on statistics. `other` has the same type and dimensions.
  virtual void Scale(float scale);
  virtual void Add(float scale, const Component& other);
  virtual void ZeroStats();

  // Appends all that Scale and Add act on, apart from the parameters.
  virtual void ListStatistics(std::vector<Statistic*>& list);

  // Whether all that the output depends on is neither NaN nor infinite.
  virtual bool IsFinite() const { return true; }

 protected:
  // The statistics that Scale, Add and ZeroStats look after.
  std::vector<Statistic>& stats() { return stats_; }
  const std::vector<Statistic>& stats() const { return stats_; }

  // What nnet3-info shows after the settings, as ", key=value" items.
  virtual std::string DescribeState() const { return ""; }
  std::string DescribeDims() const;
  std::string InfoLine(const Fields& fields) const;

 private:
  std::vector<Statistic> stats_;
};

struct NoMemo {};

// The base of components that read one matrix. A Memo is a struct of views into the plan's arena, one for each place
// in the plan where the component runs.
template <typename MemoType, typename Base = Component>
class ComponentWithMemo : public Base {
 public:
  using Memo = MemoType;
  using Base::Base;

  // Called once per plan. The batch has its sizes and times, and nothing else.
  virtual Memo ReserveMemo(const Batch& /*batch*/, Arena& /*arena*/) const { return {}; }

  virtual void Propagate(const Batch& batch, ConstCuSubMatrix in, CuSubMatrix out, Memo& memo) const = 0;
  virtual void Backprop(const Batch& batch, const BackpropViews& views, const Memo& memo) const = 0;

  // In training only, just after Propagate and just before Backprop. Only these may change the component.
  virtual void StoreStats(const Batch& /*batch*/, ConstCuSubMatrix /*out*/, const Memo& /*memo*/) {}
  virtual void PrepareBackprop(const Batch& /*batch*/, ConstCuSubMatrix /*out_deriv*/, Memo& /*memo*/) {}

  std::any NewMemo(const Batch& batch, Arena& arena) const final { return ReserveMemo(batch, arena); }
  void Forward(const Batch& batch, Spliced in, CuSubMatrix out, std::any& memo) const final {
    Propagate(batch, in[0], out, std::any_cast<Memo&>(memo));
  }
  void Backward(const Batch& batch, const BackpropViews& views, std::any& memo) const final {
    Backprop(batch, views, std::any_cast<Memo&>(memo));
  }
  void AfterForward(const Batch& batch, ConstCuSubMatrix out, std::any& memo) final {
    StoreStats(batch, out, std::any_cast<Memo&>(memo));
  }
  void BeforeBackward(const Batch& batch, ConstCuSubMatrix out_deriv, std::any& memo) final {
    PrepareBackprop(batch, out_deriv, std::any_cast<Memo&>(memo));
  }
};

// A second base of the components that draw random numbers in training.
class RandomComponent {
 public:
  virtual ~RandomComponent() = default;
  virtual void SetTestMode(bool test_mode) = 0;

  // False if the type has no such setting.
  virtual bool SetDropoutProportion(float /*proportion*/) { return false; }

  // Whether training moves frames in time, which spoils labels that are aligned to frames.
  virtual bool MovesFrames() const { return false; }
};

}  // namespace doppio
