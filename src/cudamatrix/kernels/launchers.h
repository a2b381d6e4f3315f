// The launchers that the files in kernels/ are written on. Those files are compiled once for each back end, in the
// namespace doppio::DOPPIO_BACKEND. A launcher takes a lambda that captures views and numbers by value, and does not
// know which device runs it or in what order. That lambda, and any function it calls that is not constexpr, is marked
// DOPPIO_DEVICE.
//
//   Map(shape, kernel)                       kernel(frame, sequence, col), which writes only to its own element
//   MapItems(count, cost, kernel)            kernel(i); `cost` is roughly how many elements one call touches
//   MapRows(shape, kernel)                   kernel(frame, sequence), for a few operations per row
//   MapRowsInLanes(shape, kernel)            kernel(frame, sequence, lanes), for loops over the columns
//   PrepareThenMapRows(shape, cost, prepare, kernel)
//                                            prepare(sequence, lanes), then the above on the rows of that sequence
//   ReduceColumns(shape, mask, sums, term)   sums[col] += term(frame, sequence, col), over the valid rows
//   ReduceElements(shape, mask, total, term) total[0] += the same, over the columns too
//   ReduceItems(count, cost, total, term)    total[0] += term(i)
//
// Lanes are those of a vector on the CPU, and the threads of a warp on a GPU. Each lane runs the whole kernel, so all
// must take the same branches, and may write only inside these calls, which see what earlier ones wrote:
//
//   lanes.ForEach(count, body)               body(i), in any order
//   lanes.Once(body)                         body()
//   lanes.Copy(from, count, to)
//   lanes.Sum(count, term), lanes.Max(...)   of term(i), in the type that it returns; Max ignores NaN
#pragma once

#ifdef DOPPIO_CUDA
#include "cudamatrix/cuda/launchers.h"
#else
#include "cudamatrix/cpu/launchers.h"
#endif
