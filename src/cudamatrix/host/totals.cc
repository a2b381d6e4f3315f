// The reductions that return their result to the host.

#include <cmath>

#include "cudamatrix/elementwise.h"
#include "cudamatrix/memory.h"
#include "cudamatrix/targets.h"

namespace doppio {
namespace {

double Total(FunctionRef<void(CuSums)> add) {
  thread_local CuArray<double> storage;
  const CuSums total = storage.Reserve(1);
  Scale(0.0, total);
  add(total);
  double result = 0;
  DownloadBytes(total.data(), &result, sizeof(result));
  return result;
}

}  // namespace

double Sum(ConstCuSubMatrix a) {
  return Total([&](CuSums total) { AddSum(a, total); });
}

double Dot(ConstCuSubMatrix a, ConstCuSubMatrix b, RowMask mask) {
  return Total([&](CuSums total) { AddDot(a, b, mask, total); });
}

double Dot(ConstCuSubVector a, ConstCuSubVector b) {
  return Total([&](CuSums total) { AddDot(a, b, total); });
}

double Dot(SparseRows targets, ConstCuSubMatrix output) {
  return Total([&](CuSums total) { AddTargetDot(targets, output, total); });
}

bool AllFinite(ConstCuSubMatrix a) { return std::isfinite(Sum(a)); }

}  // namespace doppio
