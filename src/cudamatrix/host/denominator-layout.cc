#include <algorithm>
#include <numeric>
#include <vector>

#include "cudamatrix/device.h"
#include "cudamatrix/host/grouped-denominator.h"
#include "cudamatrix/lf-mmi.h"

namespace doppio {
namespace {

// Appends each state's arcs. States come in order of their number of arcs, so that neighbouring threads loop equally
// long.
std::vector<DenominatorFan> LayOut(const std::vector<std::vector<DenominatorArc>>& by_state,
                                   std::vector<DenominatorArc>& arcs) {
  std::vector<int32_t> order(by_state.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](int32_t a, int32_t b) { return by_state[a].size() < by_state[b].size(); });
  std::vector<DenominatorFan> fans;
  for (const int32_t state : order) {
    const auto begin = static_cast<int32_t>(arcs.size());
    arcs.insert(arcs.end(), by_state[state].begin(), by_state[state].end());
    fans.push_back({state, begin, static_cast<int32_t>(arcs.size())});
  }
  return fans;
}

}  // namespace

CuDenominator::CuDenominator(const std::vector<float>& initial, std::span<const DenominatorEmission> arcs,
                             std::span<const int32_t> pdfs)
    : initial_(initial) {
  if (ActiveGpu() == nullptr) {
    grouped_ = std::make_shared<cudamatrix::GroupedDenominator>(initial, arcs, pdfs);
    return;
  }
  std::vector<std::vector<DenominatorArc>> entering(initial.size());
  std::vector<std::vector<DenominatorArc>> leaving(initial.size());
  std::vector<int32_t> first(pdfs.empty() ? 1 : *std::max_element(pdfs.begin(), pdfs.end()) + 2);
  for (size_t a = 0; a < arcs.size(); ++a) {
    entering[arcs[a].to].push_back({arcs[a].from, pdfs[a], arcs[a].probability});
    leaving[arcs[a].from].push_back({arcs[a].to, pdfs[a], arcs[a].probability});
    ++first[pdfs[a] + 1];
  }
  std::vector<DenominatorArc> by_state;
  entering_ = CuArray<DenominatorFan>(LayOut(entering, by_state));
  leaving_ = CuArray<DenominatorFan>(LayOut(leaving, by_state));
  arcs_ = CuArray<DenominatorArc>(by_state);

  std::partial_sum(first.begin(), first.end(), first.begin());
  first_emission_ = CuArray<int32_t>(first);
  std::vector<DenominatorEmission> by_pdf(arcs.size());
  for (size_t a = 0; a < arcs.size(); ++a) by_pdf[first[pdfs[a]]++] = arcs[a];
  emissions_ = CuArray<DenominatorEmission>(by_pdf);
}

}  // namespace doppio
