#include "cudamatrix/subspace.h"

#include "base/error.h"

namespace doppio {

Factor operator*(Factor a, Factor b) {
  a.known *= b.known;
  for (const double* each : b.on_device) {
    if (each == nullptr) continue;
    if (a.on_device[1] != nullptr) Fail("a gradient has more than two preconditioners");
    a.on_device[a.on_device[0] == nullptr ? 0 : 1] = each;
  }
  return a;
}

}  // namespace doppio
