// The CPU's products first pack the weights into a layout of their own. For the few rows of one step of a recurrence,
// or of one utterance, that takes a quarter of the time. This keeps a component's packed weights from call to call.
#pragma once

#include <cstddef>
#include <vector>

#include "base/function-ref.h"
#include "base/pinned.h"
#include "cudamatrix/memory.h"
#include "cudamatrix/precision.h"
#include "cudamatrix/products.h"

namespace doppio::cudamatrix {

class PackedWeights {
 public:
  // While this lives, the calling thread's products keep any weights that lie within the parameters.
  class Scope : Pinned {
   public:
    // With `rows_apart`, the bits of a row do not depend on how many rows a product has.
    Scope(PackedWeights& kept, ConstCuSubVector parameters, bool rows_apart = false);
    ~Scope();
  };

  // After the parameters have changed. The memory stays.
  void Expire();

  // The rest is for the products.
  struct Layout {
    Transpose op = Transpose::kNo;
    Precision precision = Precision::kFp32;
    int64_t variant = 0;
    int32_t taps = 1;

    bool operator==(const Layout&) const = default;
  };

  static bool Keeps(ConstCuSubMatrix weights);
  static bool RowsAreApart();

  // Calls `pack` unless the result is kept. One that is not lasts until this thread's next call.
  static float* Find(ConstCuSubMatrix weights, Layout layout, size_t size, FunctionRef<void(float*)> pack);

 private:
  struct Entry {
    ConstCuSubMatrix weights;
    Layout layout;
    CuVector values;
    bool current = false;
  };

  ConstCuSubVector parameters_;
  bool rows_apart_ = false;
  std::vector<Entry> entries_;
};

}  // namespace doppio::cudamatrix
