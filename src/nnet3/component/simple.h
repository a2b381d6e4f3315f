// Components that act on each row alone, and have neither parameters nor statistics.
#pragma once

#include "nnet3/component/component-type.h"

namespace doppio::nnet3 {

// y = x. The derivative may be scaled.
class NoOpComponent final : public ComponentType<NoOpComponent, ComponentWithMemo<NoMemo>> {
 public:
  static constexpr std::string_view kType = "NoOpComponent";
  struct Record {
    int32_t dim = 0;
    float backprop_scale = 1;
    void Declare(Fields& f);
  };

  explicit NoOpComponent(const Record& record) : settings_(record) {}
  Record ToRecord() const { return settings_; }

  int32_t InputDim() const override { return settings_.dim; }
  int32_t OutputDim() const override { return settings_.dim; }
  Traits traits() const override { return {.in_place = true}; }
  void Propagate(const Batch& batch, ConstCuSubMatrix in, CuSubMatrix out, Memo& memo) const override;
  void Backprop(const Batch& batch, const BackpropViews& views, const Memo& memo) const override;

 private:
  Record settings_;
};

// y[j] = x[column_map[j]]
class PermuteComponent final : public ComponentType<PermuteComponent, ComponentWithMemo<NoMemo>> {
 public:
  static constexpr std::string_view kType = "PermuteComponent";
  struct Record {
    // Old binary files hold the map as floats.
    struct AnyMap final : CustomValue {
      std::vector<int32_t> columns;
      void ReadFrom(Reader& in) override;
      void WriteTo(Writer& out) const override { out.WriteIntList(columns); }
    };

    std::vector<int32_t> column_map;
    AnyMap stored = {};
    void Declare(Fields& f);
    void Upgrade(const Fields& /*f*/) { column_map = stored.columns; }
  };

  explicit PermuteComponent(const Record& record);
  Record ToRecord() const { return {Download(map_.View())}; }

  int32_t InputDim() const override { return static_cast<int32_t>(map_.size()); }
  int32_t OutputDim() const override { return InputDim(); }
  Traits traits() const override { return {}; }
  void Propagate(const Batch& batch, ConstCuSubMatrix in, CuSubMatrix out, Memo& memo) const override;
  void Backprop(const Batch& batch, const BackpropViews& views, const Memo& memo) const override;

 protected:
  std::string DescribeState() const override;

 private:
  CuArray<int32_t> map_;
  CuArray<int32_t> inverse_;
};

// Scales each block of a row to a root mean square of target_rms, and may follow it with the log of its former one.
class NormalizeComponent final : public ComponentType<NormalizeComponent, ComponentWithMemo<NoMemo>> {
 public:
  static constexpr std::string_view kType = "NormalizeComponent";
  struct Record {
    int32_t dim = 0;
    int32_t block_dim = 0;
    float target_rms = 1;
    bool add_log_stddev = false;
    void Declare(Fields& f);
    void Initialize(const Fields& f, ParameterRandom& random) const;
  };

  explicit NormalizeComponent(const Record& record) : settings_(record) {}
  Record ToRecord() const { return settings_; }

  int32_t InputDim() const override { return settings_.dim; }
  int32_t OutputDim() const override { return NumBlocks() * OutputBlockDim(); }
  Traits traits() const override { return {.backprop_reads_input = true, .in_place = !settings_.add_log_stddev}; }
  void Propagate(const Batch& batch, ConstCuSubMatrix in, CuSubMatrix out, Memo& memo) const override;
  void Backprop(const Batch& batch, const BackpropViews& views, const Memo& memo) const override;

 protected:
  std::string DescribeState() const override;

 private:
  int32_t NumBlocks() const { return settings_.dim / settings_.block_dim; }
  int32_t OutputBlockDim() const { return settings_.block_dim + (settings_.add_log_stddev ? 1 : 0); }

  Record settings_;
};

}  // namespace doppio::nnet3
