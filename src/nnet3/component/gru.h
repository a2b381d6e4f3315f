// All of a GRU layer but its affine parts and sigmoids: y = [h, c], with c = (1 - z) h + z c' and h = tanh(a + a
// recurrent term). c' is the previous cell.
#pragma once

#include "cudamatrix/gru.h"
#include "nnet3/component/component-type.h"
#include "nnet3/component/updatable-component.h"

namespace doppio::nnet3 {

struct GruRecord {
  LearningOptions learning;
  int32_t cell_dim = 0;
  Vector value_avg;
  Vector deriv_avg;
  double repair_total = 0;
  double count = 0;
  float repair_threshold = 0.2F;
  float repair_scale = 1e-5F;
  float alpha = 4;

  void DeclareHead(Fields& f);
  void DeclareStats(Fields& f);
};

struct GruMemo {
  CuSubMatrix work;
};

// As in Kaldi, self-repair goes by one minibatch's statistics, and only the component's own parameters feel it.
class GruFamily : public ComponentWithMemo<GruMemo, UpdatableComponent> {
 public:
  // An input row starts [z, r, a, c'], and r has reset_dim elements.
  GruFamily(const GruRecord& record, const Vector& parameters, int32_t reset_dim);

  int32_t OutputDim() const override { return 2 * cells(); }
  Traits traits() const override { return {.backprop_reads_input = true, .backprop_reads_output = true}; }

  Memo ReserveMemo(const Batch& batch, Arena& arena) const override;
  void Propagate(const Batch& batch, ConstCuSubMatrix in, CuSubMatrix out, Memo& memo) const override;
  void Backprop(const Batch& batch, const BackpropViews& views, const Memo& memo) const override;
  void AddGradient(std::span<const ComponentUse> uses, Gradient& gradient, Arena& scratch) const override;

 protected:
  // The rows of one use, once the derivative of a is known.
  struct Rows {
    ConstCuSubMatrix in;
    CuSubMatrix work;
    CuSubMatrix h;
    CuSubMatrix a_deriv;
    RowMask mask;
  };

  // `work` has reset_dim columns, and keeps what the first call leaves in it.
  virtual void RecurrentTerm(ConstCuSubMatrix in, CuSubMatrix work, CuSubMatrix term) const = 0;
  virtual void RecurrentBackprop(ConstCuSubMatrix in, CuSubMatrix in_deriv) const = 0;
  virtual void AddRecurrentGradient(std::span<const Rows> all, Gradient& gradient, Arena& scratch) const = 0;

  std::string DescribeState() const override;
  GruRecord Settings() const;
  int32_t cells() const { return settings_.cell_dim; }
  int32_t reset_dim() const { return reset_dim_; }

  template <typename T>
  GruInput<T> Split(MatrixView<T> in) const {
    return {in.Cols(0, cells()), in.Cols(cells() + reset_dim_, cells()), in.Cols(2 * cells() + reset_dim_, cells())};
  }

 private:
  enum Stat { kValues, kSlopes, kRepairs };

  void ComputeH(ConstCuSubMatrix in, CuSubMatrix work, CuSubMatrix h) const;
  void StoreStatsAndRepair(std::span<const Rows> all, double count, Gradient& gradient, Arena& scratch) const;

  GruRecord settings_;
  int32_t reset_dim_;
};

// The input is [z, r, a, c', s'], and the recurrent term W (r s'). Without a projection, s' is c' and is left out.
class GruNonlinearityComponent final : public ComponentType<GruNonlinearityComponent, GruFamily> {
 public:
  static constexpr std::string_view kType = "GruNonlinearityComponent";
  struct Record : GruRecord {
    int32_t recurrent_dim = 0;
    Matrix weights;
    int32_t rank_in = 20;
    int32_t rank_out = 80;
    int32_t update_period = 4;
    float param_stddev = 0;

    void Declare(Fields& f);
    void Initialize(const Fields& f, ParameterRandom& random);
  };

  explicit GruNonlinearityComponent(const Record& record);
  Record ToRecord() const;

  int32_t InputDim() const override { return 3 * cells() + (reset_dim() == cells() ? 1 : 2) * reset_dim(); }
  std::vector<Preconditioner> MakePreconditioners() const override;

 protected:
  void RecurrentTerm(ConstCuSubMatrix in, CuSubMatrix work, CuSubMatrix term) const override;
  void RecurrentBackprop(ConstCuSubMatrix in, CuSubMatrix in_deriv) const override;
  void AddRecurrentGradient(std::span<const Rows> all, Gradient& gradient, Arena& scratch) const override;

 private:
  ConstCuSubMatrix weights() const { return {parameters().data(), {1, cells(), reset_dim()}}; }
  int32_t StateCol() const { return InputDim() - reset_dim(); }

  NaturalGradientOptions in_;
  NaturalGradientOptions out_;
};

// The input is [z, a, c'], and the recurrent term w c', element by element.
class OutputGruNonlinearityComponent final : public ComponentType<OutputGruNonlinearityComponent, GruFamily> {
 public:
  static constexpr std::string_view kType = "OutputGruNonlinearityComponent";
  struct Record : GruRecord {
    Vector weights;
    int32_t rank = 8;
    int32_t update_period = 10;
    float param_mean = 0;
    float param_stddev = 1;

    void Declare(Fields& f);
    void Initialize(const Fields& f, ParameterRandom& random);
  };

  explicit OutputGruNonlinearityComponent(const Record& record);
  Record ToRecord() const;

  int32_t InputDim() const override { return 3 * cells(); }
  std::vector<Preconditioner> MakePreconditioners() const override;

 protected:
  void RecurrentTerm(ConstCuSubMatrix in, CuSubMatrix work, CuSubMatrix term) const override;
  void RecurrentBackprop(ConstCuSubMatrix in, CuSubMatrix in_deriv) const override;
  void AddRecurrentGradient(std::span<const Rows> all, Gradient& gradient, Arena& scratch) const override;

 private:
  NaturalGradientOptions natural_;
};

}  // namespace doppio::nnet3
