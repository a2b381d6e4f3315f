#include "nnet3/component/simple.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "cudamatrix/activations.h"
#include "cudamatrix/elementwise.h"

namespace doppio::nnet3 {

void NoOpComponent::Record::Declare(Fields& f) {
  f.Add(dim, "dim", "<Dim>", "Input and output dimension").Required().Dimension();
  f.Add(backprop_scale, "backprop-scale", "<BackpropScale>", "Multiplies the derivative").Late();
  for (const std::string_view token : {"<ValueAvg>", "<DerivAvg>", "<OderivRms>"}) f.Obsolete<Vector>(token);
  for (const std::string_view token : {"<Count>", "<OderivCount>", "<NumDimsSelfRepaired>", "<NumDimsProcessed>"}) {
    f.Obsolete<double>(token);
  }
}

void NoOpComponent::Propagate(const Batch& /*batch*/, ConstCuSubMatrix in, CuSubMatrix out, Memo& /*memo*/) const {
  Copy(in, out);
}

void NoOpComponent::Backprop(const Batch& /*batch*/, const BackpropViews& views, const Memo& /*memo*/) const {
  CopyScaled(settings_.backprop_scale, views.out_deriv, views.in_deriv);
}

void PermuteComponent::Record::Declare(Fields& f) {
  f.Stored(stored, "<ColumnMap>").ReadOnly();
  f.Add(column_map, "column-map", "<ColumnMap>", "For each output column, the input column").Required().Late();
}

void PermuteComponent::Record::AnyMap::ReadFrom(Reader& in) {
  if (!in.binary() || in.PeekByte() != 'F') {
    columns = in.ReadIntList();
    return;
  }
  for (const float value : ReadValue<Vector>(in)) {
    columns.push_back(value > -1 && value < kMaxDim ? static_cast<int32_t>(std::lround(value)) : -1);
  }
  if (!columns.empty()) columns.back() = static_cast<int32_t>(columns.size()) - 1;  // As in Kaldi.
}

PermuteComponent::PermuteComponent(const Record& record) : map_(record.column_map) {
  const auto dim = static_cast<int32_t>(record.column_map.size());
  if (dim == 0) Fail("column-map is empty");
  std::vector<int32_t> inverse(dim, -1);
  for (int32_t j = 0; j < dim; ++j) {
    const int32_t source = record.column_map[j];
    if (source < 0 || source >= dim || inverse[source] >= 0) {
      Fail("column-map must hold each of 0..{} once, but {} is repeated or out of range", dim - 1, source);
    }
    inverse[source] = j;
  }
  inverse_ = CuArray<int32_t>(inverse);
}

void PermuteComponent::Propagate(const Batch& /*batch*/, ConstCuSubMatrix in, CuSubMatrix out, Memo& /*memo*/) const {
  GatherColumns(in, map_.View(), out);
}

void PermuteComponent::Backprop(const Batch& /*batch*/, const BackpropViews& views, const Memo& /*memo*/) const {
  GatherColumns(views.out_deriv, inverse_.View(), views.in_deriv);
}

std::string PermuteComponent::DescribeState() const {
  constexpr size_t kShown = 5;
  const std::vector<int32_t> columns = ToRecord().column_map;
  return fmt::format(" , column-map=[ {}{} ]", Join(std::span(columns).first(std::min(columns.size(), kShown)), " "),
                     columns.size() > kShown ? " ..." : "");
}

std::string NormalizeComponent::DescribeState() const {
  return NumBlocks() > 1 ? fmt::format(", block-dim={}", settings_.block_dim) : "";
}

void NormalizeComponent::Record::Declare(Fields& f) {
  f.Key(dim, "dim", "Another name for input-dim").Dimension();
  f.Add(dim, "input-dim", "<InputDim>", "Input dimension").Dimension().AlsoReadAs("<Dim>");
  f.Add(block_dim, "block-dim", "<BlockDim>", "Width of the blocks that are normalized apart")
      .DefaultsTo(dim)
      .Divides(dim)
      .WrittenIf(block_dim != dim);
  f.Add(target_rms, "target-rms", "<TargetRms>", "Root mean square of each output block").Positive().Late();
  f.Add(add_log_stddev, "add-log-stddev", "<AddLogStddev>", "Follow each block with the log of its input's rms").Late();
  f.Obsolete<Vector>("<ValueAvg>");
  f.Obsolete<Vector>("<DerivAvg>");
  f.Obsolete<double>("<Count>");
}

void NormalizeComponent::Record::Initialize(const Fields& /*f*/, ParameterRandom& /*random*/) const {
  if (dim == 0) Fail("the key 'dim' is missing");
}

void NormalizeComponent::Propagate(const Batch& /*batch*/, ConstCuSubMatrix in, CuSubMatrix out, Memo& /*memo*/) const {
  for (int32_t b = 0; b < NumBlocks(); ++b) {
    NormalizeRows(in.Cols(b * settings_.block_dim, settings_.block_dim), settings_.target_rms,
                  out.Cols(b * OutputBlockDim(), OutputBlockDim()));
  }
}

void NormalizeComponent::Backprop(const Batch& /*batch*/, const BackpropViews& views, const Memo& /*memo*/) const {
  const int32_t width = settings_.block_dim;
  for (int32_t b = 0; b < NumBlocks(); ++b) {
    NormalizeRowsBackprop(views.in.Cols(b * width, width), settings_.target_rms,
                          views.out_deriv.Cols(b * OutputBlockDim(), OutputBlockDim()),
                          views.in_deriv.Cols(b * width, width));
  }
}

}  // namespace doppio::nnet3
