#include "cudamatrix/host/packed-weights.h"

#include <algorithm>
#include <functional>

#include "cudamatrix/elementwise.h"

namespace doppio::cudamatrix {
namespace {

thread_local PackedWeights* in_scope = nullptr;
thread_local PackedWeights::Use use_in_scope;

}  // namespace

PackedWeights::Scope::Scope(PackedWeights& kept, Use use) {
  in_scope = &kept;
  use_in_scope = use;
}

PackedWeights::Scope::~Scope() {
  in_scope = nullptr;
  use_in_scope = {};
}

void PackedWeights::Expire() {
  for (Entry& entry : entries_) entry.current = false;
}

bool PackedWeights::Keeps(ConstCuSubMatrix weights) {
  const ConstCuSubVector parameters = use_in_scope.parameters;
  return std::less_equal()(parameters.data(), weights.data()) &&
         std::less()(weights.data(), parameters.data() + parameters.size());
}

PackedWeights::Use PackedWeights::CurrentUse() { return use_in_scope; }

float* PackedWeights::Find(ConstCuSubMatrix weights, Layout layout, size_t size, FunctionRef<void(float*)> pack) {
  if (!Keeps(weights)) {
    thread_local CuVector passing;
    float* const values = passing.Reserve(size).data();
    pack(values);
    return values;
  }
  const std::lock_guard lock(in_scope->mutex_);
  std::list<Entry>& entries = in_scope->entries_;
  const auto found = std::find_if(entries.begin(), entries.end(), [&](const Entry& each) {
    return each.weights.data() == weights.data() && each.weights.shape() == weights.shape() &&
           each.weights.row_stride() == weights.row_stride() && each.layout == layout;
  });
  Entry& entry = found != entries.end() ? *found : entries.emplace_back(Entry{weights, layout});
  float* const values = entry.values.Reserve(size).data();
  if (!entry.current) pack(values);
  entry.current = true;
  return values;
}

const float* PackedWeights::InBf16() {
  const ConstCuSubMatrix row = AsRow(use_in_scope.parameters);
  return Find(row, {.precision = Precision::kBf16, .taps = 0}, (row.cols() + 1) / 2, [&](float* pairs) {
    CopyScaled(1, row, {pairs, row.shape(), 0, 0, ElementType::kBf16});
  });
}

}  // namespace doppio::cudamatrix
