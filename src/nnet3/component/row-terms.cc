#include "nnet3/component/row-terms.h"

#include "cudamatrix/elementwise.h"

namespace doppio::nnet3 {

void RowTerms::Add(ConstCuSubMatrix rows, RowMask mask) {
  rows_.push_back(rows);
  masks_.push_back(mask);
}

void RowTerms::AddProduct(ConstCuSubMatrix a, ConstCuSubMatrix b, RowMask mask, Arena& scratch) {
  const CuSubMatrix product = scratch.Matrix(a.shape());
  Multiply(a, b, product);
  Add(product, mask);
}

Factor RowTerms::Precondition(Gradient& gradient, size_t which, Preconditioner::Axis axis, CuSubMatrix plain,
                              Arena& scratch) const {
  if (gradient.preconditioners.empty()) return {};
  std::vector<Samples::Block> blocks;
  int64_t count = 0;
  for (size_t i = 0; i < rows_.size(); ++i) {
    blocks.push_back({{&rows_[i], 1}, masks_[i]});
    count += masks_[i].CountIn(rows_[i].shape());
  }
  return gradient.preconditioners[which].Apply({blocks, false, count}, gradient.frozen, axis, plain, scratch);
}

void RowTerms::AddSumTo(Gradient& gradient, size_t which, CuSubVector target, Arena& scratch) const {
  const CuSums sums = scratch.Array<double>(target.size());
  Scale(0.0, sums);
  for (size_t i = 0; i < rows_.size(); ++i) AddColumnSums(rows_[i], masks_[i], sums);
  const CuSubMatrix plain = AsRow(scratch.Vector(target.size()));
  CopySums(sums, plain);
  const Factor factor = Precondition(gradient, which, Preconditioner::Axis::kCols, plain, scratch);
  AddScaledBy(Factor{gradient.scale} * factor, plain, AsRow(target));
}

}  // namespace doppio::nnet3
