// The CPU's products first pack the weights into a type and layout of their own. For the few rows of one step of a
// recurrence, or of one utterance, that takes a quarter of the time. This keeps a component's packed weights from call
// to call, and several threads may use them at once.
#pragma once

#include <cstddef>
#include <list>
#include <mutex>

#include "base/function-ref.h"
#include "base/pinned.h"
#include "cudamatrix/memory.h"
#include "cudamatrix/precision.h"
#include "cudamatrix/products.h"

namespace doppio::cudamatrix {

class PackedWeights : Pinned {
 public:
  struct Use {
    ConstCuSubVector parameters;  // Weights that lie within these are kept.
    bool rows_apart = false;      // The bits of a row must not depend on how many sequences a product has.
    bool quantize = false;        // Whether Precision::kInt8 applies to the kept weights.
  };

  // Holds for the calling thread's products while it lives.
  class Scope : Pinned {
   public:
    Scope(PackedWeights& kept, Use use);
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
  static Use CurrentUse();

  // Calls `pack` unless the result is kept. One that is not lasts until this thread's next call.
  static float* Find(ConstCuSubMatrix weights, Layout layout, size_t size, FunctionRef<void(float*)> pack);

  // For a GPU: all the parameters of the current use, in the same order, two to a float.
  static const float* InBf16();

 private:
  struct Entry {
    ConstCuSubMatrix weights;
    Layout layout;
    CuVector values;
    bool current = false;
  };

  std::mutex mutex_;
  std::list<Entry> entries_;
};

}  // namespace doppio::cudamatrix
