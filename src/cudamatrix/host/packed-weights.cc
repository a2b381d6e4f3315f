#include "cudamatrix/host/packed-weights.h"

#include <algorithm>
#include <functional>

namespace doppio::cudamatrix {
namespace {

thread_local PackedWeights* in_scope = nullptr;

}  // namespace

PackedWeights::Scope::Scope(PackedWeights& kept, ConstCuSubVector parameters, bool rows_apart) {
  kept.rows_apart_ = rows_apart;
  kept.parameters_ = parameters;
  in_scope = &kept;
}

PackedWeights::Scope::~Scope() { in_scope = nullptr; }

void PackedWeights::Expire() {
  for (Entry& entry : entries_) entry.current = false;
}

bool PackedWeights::Keeps(ConstCuSubMatrix weights) {
  if (in_scope == nullptr) return false;
  const ConstCuSubVector parameters = in_scope->parameters_;
  return std::less_equal()(parameters.data(), weights.data()) &&
         std::less()(weights.data(), parameters.data() + parameters.size());
}

bool PackedWeights::RowsAreApart() { return in_scope != nullptr && in_scope->rows_apart_; }

float* PackedWeights::Find(ConstCuSubMatrix weights, Layout layout, size_t size, FunctionRef<void(float*)> pack) {
  thread_local Entry passing;
  passing.current = false;
  Entry* entry = &passing;
  if (Keeps(weights)) {
    std::vector<Entry>& entries = in_scope->entries_;
    const auto found = std::find_if(entries.begin(), entries.end(), [&](const Entry& each) {
      return each.weights.data() == weights.data() && each.weights.shape() == weights.shape() &&
             each.weights.row_stride() == weights.row_stride() && each.layout == layout;
    });
    entry = found != entries.end() ? &*found : &entries.emplace_back(Entry{weights, layout});
  }
  float* const values = entry->values.Reserve(size).data();
  if (!entry->current) pack(values);
  entry->current = true;
  return values;
}

}  // namespace doppio::cudamatrix
