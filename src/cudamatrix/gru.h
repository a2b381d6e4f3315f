// The part that both kinds of GRU share: c = (1 - z) h + z c', where h = tanh(a + a recurrent term).
#pragma once

#include "cudamatrix/views.h"

namespace doppio {

// Columns of an input, or of its derivative.
template <typename T>
struct GruInput {
  MatrixView<T> z;
  MatrixView<T> a;
  MatrixView<T> before;  // c'
};

// The output is [h, c], and already holds h.
void UpdateGruCell(GruInput<const float> in, CuSubMatrix out);

// Leaves out what reaches c' through the recurrent term.
void GruCellBackprop(GruInput<const float> in, ConstCuSubMatrix h, ConstCuSubMatrix out_deriv, GruInput<float> deriv);

// a_deriv -= repair * h, with one repair for each column.
void RepairTanh(ConstCuSubVector repair, ConstCuSubMatrix h, CuSubMatrix a_deriv);

}  // namespace doppio
