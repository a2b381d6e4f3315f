#include "cudamatrix/lstm.h"

#include "cudamatrix/kernels/launchers.h"

namespace doppio::DOPPIO_BACKEND {

void ChooseLstmRepairs(ConstCuSums slope_sums, double count, LstmRepairRule rule, CuSubVector repair, double weight,
                       CuSums shares) {
  const auto cells = static_cast<int64_t>(repair.size()) / kLstmUnits;
  MapItems(kLstmUnits, cells, [=] DOPPIO_DEVICE(int64_t unit) {
    const double limit = rule.thresholds[unit] * (count + 1);
    int32_t repaired = 0;
    for (int64_t i = unit * cells; i < (unit + 1) * cells; ++i) {
      const bool stuck = slope_sums[i] < limit;
      repair[i] = stuck ? rule.scales[unit] : 0;
      repaired += stuck ? 1 : 0;
    }
    if (!shares.empty()) shares[unit] += weight * repaired / static_cast<double>(cells);
  });
}

}  // namespace doppio::DOPPIO_BACKEND
