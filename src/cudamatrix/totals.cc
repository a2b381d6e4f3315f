// The reductions that return their result to the host.

#include <cmath>

#include "cudamatrix/clipping.h"
#include "cudamatrix/elementwise.h"
#include "cudamatrix/memory.h"
#include "cudamatrix/norm-coefficients.h"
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

double Trace(ConstCuSubMatrix matrix) {
  return Total([&](CuSums total) { AddTrace(matrix, total); });
}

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

double SumRowNorms(ConstCuSubMatrix in, RowMask mask) {
  return Total([&](CuSums total) { AddRowNorms(in, mask, total); });
}

bool AllFinite(ConstCuSubMatrix a) { return std::isfinite(Sum(a)); }

bool AllFinite(BatchMoments batch) {
  return std::isfinite(Total([&](CuSums total) { AddMomentTotal(batch, total); }));
}

}  // namespace doppio
