// Reductions over groups of a row's columns. Groups may overlap.
#pragma once

#include <cstdint>
#include <span>

#include "cudamatrix/views.h"

namespace doppio {

// List i is items[starts[i]] up to items[starts[i + 1]].
struct IndexLists {
  std::span<const int32_t> starts;
  std::span<const int32_t> items;
};

enum class Reduction { kSum, kNorm, kMax };

// out[j] = scale * the reduction of the input columns in members' list j.
void ReduceGroups(Reduction reduction, float scale, IndexLists members, ConstCuSubMatrix in, CuSubMatrix out);

// `groups` lists the groups of each input column. Every element that ties for a maximum gets the whole derivative. A
// sum needs neither `in` nor `out`; the others need a scale of 1.
void ReduceGroupsBackprop(Reduction reduction, float scale, IndexLists groups, ConstCuSubMatrix in,
                          ConstCuSubMatrix out, ConstCuSubMatrix out_deriv, CuSubMatrix in_deriv);

}  // namespace doppio
