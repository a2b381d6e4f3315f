#include "nnet3/component/column-groups.h"

#include <algorithm>
#include <numeric>

#include "base/error.h"
#include "base/integer-math.h"
#include "base/text.h"
#include "cudamatrix/elementwise.h"

namespace doppio::nnet3 {
namespace {

using Lists = ColumnGroupFamily::Lists;

// A counting sort, which keeps each column's groups in order.
Lists Inverted(const Lists& members) {
  const int32_t cols = *std::max_element(members.items.begin(), members.items.end()) + 1;
  Lists groups{std::vector<int32_t>(cols + 1), std::vector<int32_t>(members.items.size())};
  for (const int32_t col : members.items) ++groups.starts[col];
  std::partial_sum(groups.starts.begin(), groups.starts.end(), groups.starts.begin());
  for (int32_t group = members.size() - 1; group >= 0; --group) {
    for (const int32_t col : members[group]) groups.items[--groups.starts[col]] = group;
  }
  return groups;
}

Lists Consecutive(const std::vector<int32_t>& sizes) {
  const int64_t total = std::accumulate(sizes.begin(), sizes.end(), int64_t{0});
  if (total == 0 || total > kMaxDim) Fail("the groups have {} columns in all; they must have 1 to {}", total, kMaxDim);
  Lists members{std::vector<int32_t>(sizes.size() + 1), std::vector<int32_t>(total)};
  std::partial_sum(sizes.begin(), sizes.end(), members.starts.begin() + 1);
  std::iota(members.items.begin(), members.items.end(), 0);
  return members;
}

std::vector<int32_t> EqualSizes(BlockDims dims) {
  std::vector<int32_t> sizes(dims.output_dim, dims.input_dim / dims.output_dim);
  return sizes;
}

Lists AcrossBlocks(BlockDims dims) {
  Lists members;
  for (int32_t first = 0; first < dims.output_dim; ++first) {
    for (int32_t col = first; col < dims.input_dim; col += dims.output_dim) members.items.push_back(col);
    members.EndList();
  }
  return members;
}

// Adds one axis at a time, the slowest first.
Lists Windows(const MaxpoolingComponent::Record& record) {
  Lists windows{{0, 1}, {0}};
  int64_t covered = 1;
  for (size_t axis = 0; axis < record.dims.size(); ++axis) {
    const int32_t dim = record.dims[axis];
    const int32_t size = record.sizes[axis];
    const int32_t step = record.steps[axis];
    if (size > dim || step > size || (dim - size) % step != 0) {
      Fail("pool-{0}-size={1} in steps of {2} does not cover input-{0}-dim={3} exactly", "xyz"[axis], size, step, dim);
    }
    const int64_t along = int64_t{size} * (1 + (dim - size) / step);
    if (along > kMaxDim / covered) Fail("the windows have more than {} elements in all", kMaxDim);
    covered *= along;
    Lists finer;
    for (int32_t window = 0; window < windows.size(); ++window) {
      for (int32_t first = 0; first + size <= dim; first += step) {
        for (const int32_t outer : windows[window]) {
          for (int32_t i = first; i < first + size; ++i) finer.items.push_back(outer * dim + i);
        }
        finer.EndList();
      }
    }
    windows = std::move(finer);
  }
  return windows;
}

}  // namespace

ColumnGroupFamily::ColumnGroupFamily(Reduction reduction, const Lists& members, float scale)
    : reduction_(reduction), scale_(scale), members_(members), groups_(Inverted(members)) {}

void ColumnGroupFamily::Propagate(const Batch& /*batch*/, ConstCuSubMatrix in, CuSubMatrix out, Memo& /*memo*/) const {
  ReduceGroups(reduction_, scale_, members_.View(), in, out);
}

void ColumnGroupFamily::Backprop(const Batch& /*batch*/, const BackpropViews& views, const Memo& /*memo*/) const {
  ReduceGroupsBackprop(reduction_, scale_, groups_.View(), views.in, views.out, views.out_deriv, views.in_deriv);
}

void BlockDims::Declare(Fields& f) {
  f.Add(input_dim, "input-dim", "<InputDim>", "Input dimension").Required().Dimension();
  f.Add(output_dim, "output-dim", "<OutputDim>", "Output dimension, which divides it").Required().Divides(input_dim);
}

void SumBlockComponent::Record::Declare(Fields& f) {
  BlockDims::Declare(f);
  f.Add(scale, "scale", "<Scale>", "Multiplies the sum");
}

SumBlockComponent::SumBlockComponent(const Record& record)
    : ComponentType(Reduction::kSum, AcrossBlocks(record), record.scale), settings_(record) {}

PnormComponent::PnormComponent(const Record& record)
    : ComponentType(Reduction::kNorm, Consecutive(EqualSizes(record))) {}

void SumGroupComponent::Record::Declare(Fields& f) {
  f.Key(sizes_text, "sizes", "The size of each group, separated by ',' or ':'");
  f.Key(dims.input_dim, "input-dim", "In place of that, for equal groups: the input dimension").Dimension();
  f.Key(dims.output_dim, "output-dim", "And the number of groups").Divides(dims.input_dim);
  f.Stored(sizes, "<Sizes>").Dimension();
}

void SumGroupComponent::Record::Initialize(const Fields& f, ParameterRandom& /*random*/) {
  if (f.Given("sizes") == f.Given("input-dim") || f.Given("sizes") == f.Given("output-dim")) {
    Fail("give either 'sizes', or 'input-dim' and 'output-dim'");
  }
  if (!f.Given("sizes")) sizes = EqualSizes(dims);
  std::replace(sizes_text.begin(), sizes_text.end(), ':', ',');
  for (const std::string_view item : Split(sizes_text, ',')) {
    sizes.push_back(ParseNumber<int32_t>(Trim(item)).value_or(0));
    if (sizes.back() <= 0) Fail("sizes has '{}' where a positive integer is expected", Printable(item));
  }
}

SumGroupComponent::SumGroupComponent(const Record& record)
    : ComponentType(Reduction::kSum, Consecutive(record.sizes)), sizes_(record.sizes) {}

void MaxpoolingComponent::Record::Declare(Fields& f) {
  f.Add(dims[0], "input-x-dim", "<InputXDim>", "Size of the input along x").Required().Dimension();
  f.Add(dims[1], "input-y-dim", "<InputYDim>", "Along y").Required().Dimension();
  f.Add(dims[2], "input-z-dim", "<InputZDim>", "Along z").Required().Dimension();
  f.Add(sizes[0], "pool-x-size", "<PoolXSize>", "Size of a window along x").Required().Dimension();
  f.Add(sizes[1], "pool-y-size", "<PoolYSize>", "Along y").Required().Dimension();
  f.Add(sizes[2], "pool-z-size", "<PoolZSize>", "Along z").Required().Dimension();
  f.Add(steps[0], "pool-x-step", "<PoolXStep>", "Distance between windows along x").Required().Dimension();
  f.Add(steps[1], "pool-y-step", "<PoolYStep>", "Along y").Required().Dimension();
  f.Add(steps[2], "pool-z-step", "<PoolZStep>", "Along z").Required().Dimension();
}

MaxpoolingComponent::MaxpoolingComponent(const Record& record)
    : ComponentType(Reduction::kMax, Windows(record)), settings_(record) {}

int32_t DistributeComponent::FirstCol(const Batch& batch) const {
  return FloorMod(batch.x, InputDim() / OutputDim()) * OutputDim();
}

void DistributeComponent::Propagate(const Batch& batch, ConstCuSubMatrix in, CuSubMatrix out, Memo& /*memo*/) const {
  Copy(in.Cols(FirstCol(batch), OutputDim()), out);
}

void DistributeComponent::Backprop(const Batch& batch, const BackpropViews& views, const Memo& /*memo*/) const {
  Fill(0, views.in_deriv);
  Copy(views.out_deriv, views.in_deriv.Cols(FirstCol(batch), OutputDim()));
}

}  // namespace doppio::nnet3
