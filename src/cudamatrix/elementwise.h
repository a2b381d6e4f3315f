// Copies, sums and norms. Views in one call have one shape; an output may be exactly an input.
#pragma once

#include <cstdint>

#include "cudamatrix/views.h"

namespace doppio {

void Fill(float value, CuSubMatrix out);
void AddConstant(float value, CuSubMatrix out);
void Copy(ConstCuSubMatrix in, CuSubMatrix out);
void CopyScaled(float scale, ConstCuSubMatrix in, CuSubMatrix out);

// out += scale * in. If out is broadcast over frames, it receives their sum.
void AddScaled(float scale, ConstCuSubMatrix in, CuSubMatrix out);

void Multiply(ConstCuSubMatrix a, ConstCuSubMatrix b, CuSubMatrix out);

// out[j] = in[map[j]]
void GatherColumns(ConstCuSubMatrix in, std::span<const int32_t> map, CuSubMatrix out);

void ZeroPadding(RowMask mask, CuSubMatrix matrix);

// These add to sums, over the valid rows.
void AddColumnSums(ConstCuSubMatrix in, RowMask mask, CuSums sums);
void AddColumnSquares(ConstCuSubMatrix in, RowMask mask, CuSums sums);

// These add to total[0], which stays on the device.
void AddTrace(ConstCuSubMatrix matrix, CuSums total);
void AddSum(ConstCuSubMatrix a, CuSums total);
void AddDot(ConstCuSubMatrix a, ConstCuSubMatrix b, RowMask mask, CuSums total);
void AddDot(ConstCuSubVector a, ConstCuSubVector b, CuSums total);

// These make the host wait for the device, so they have no place in a component's part of a training step.
double Dot(ConstCuSubVector a, ConstCuSubVector b);
double Dot(ConstCuSubMatrix a, ConstCuSubMatrix b, RowMask mask = {});
inline double SumSquares(ConstCuSubMatrix a, RowMask mask = {}) { return Dot(a, a, mask); }
double Sum(ConstCuSubMatrix a);
bool AllFinite(ConstCuSubMatrix a);

// y = a * x + b * y. With b = 0, what y held does not matter, not even NaN.
void Axpby(float a, ConstCuSubVector x, float b, CuSubVector y);
void Axpby(double a, ConstCuSums x, double b, CuSums y);

// The two passes of a training step over the parameters. The first is y += a * x, and adds |y|^2 to total[0]. The
// second is y += a * x, and then x *= b, where b = 0 gives exact zeros.
void AddAndMeasure(float a, ConstCuSubVector x, CuSubVector y, CuSums total);
void AddAndScale(float a, CuSubVector x, float b, CuSubVector y);

// Scale 0 gives exact zeros, even from NaN.
void Scale(float scale, CuSubVector y);
void Scale(double scale, CuSums y);

// Rounds to single precision, into any view with as many elements.
void CopySums(ConstCuSums in, CuSubMatrix out);

}  // namespace doppio
