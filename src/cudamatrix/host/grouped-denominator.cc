#include "cudamatrix/host/grouped-denominator.h"

#include <algorithm>
#include <map>
#include <numeric>

namespace doppio::cudamatrix {
namespace {

using Terms = std::vector<GroupedDenominator::Term>;

// What enters one state, with the states in their given numbers.
struct Arrivals {
  GroupedDenominator::State state{};
  std::vector<std::pair<int32_t, Terms>> by_pdf;  // The largest first, and at least one.
};

std::vector<Arrivals> ArrivalsOf(std::span<const float> initial, std::span<const DenominatorEmission> arcs,
                                 std::span<const int32_t> pdfs) {
  std::vector<Arrivals> all(initial.size());
  std::vector<std::map<int32_t, Terms>> by_pdf(initial.size());
  for (size_t a = 0; a < arcs.size(); ++a) {
    const auto [from, to, probability] = arcs[a];
    if (from == to && all[to].state.loop_probability == 0) {
      all[to].state = {.loop_pdf = pdfs[a], .loop_probability = probability};
    } else {
      by_pdf[to][pdfs[a]].push_back({from, probability});
    }
  }
  for (size_t s = 0; s < all.size(); ++s) {
    all[s].state.initial = initial[s];
    all[s].by_pdf.assign(by_pdf[s].begin(), by_pdf[s].end());
    if (all[s].by_pdf.empty()) all[s].by_pdf.emplace_back();
    std::stable_sort(all[s].by_pdf.begin(), all[s].by_pdf.end(),
                     [](const auto& a, const auto& b) { return a.second.size() > b.second.size(); });
  }
  return all;
}

template <typename Key>
std::vector<int32_t> OrderBy(size_t count, Key key) {
  std::vector<int32_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](int32_t a, int32_t b) { return key(a) < key(b); });
  return order;
}

}  // namespace

GroupedDenominator::GroupedDenominator(std::span<const float> initial, std::span<const DenominatorEmission> arcs,
                                       std::span<const int32_t> pdfs) {
  const std::vector<Arrivals> arrivals = ArrivalsOf(initial, arcs, pdfs);
  const std::vector<int32_t> order =
      OrderBy(arrivals.size(), [&](int32_t s) { return arrivals[s].by_pdf[0].second.size(); });
  std::vector<int32_t> number(order.size());
  for (int32_t s = 0; s < std::ssize(order); ++s) number[order[s]] = s;

  std::vector<Terms> departures(order.size());
  const auto add_group = [&](int32_t state, int32_t pdf, const Terms& terms) {
    double leaked = 0;
    for (const auto [from, probability] : terms) {
      entering.push_back({number[from], probability});
      departures[number[from]].push_back({static_cast<int32_t>(groups.size()), probability});
      leaked += double{probability} * initial[from];
    }
    groups.push_back({number[state], pdf, static_cast<int32_t>(terms.size()), static_cast<float>(leaked)});
  };
  for (const int32_t s : order) {
    states.push_back(arrivals[s].state);
    add_group(s, arrivals[s].by_pdf[0].first, arrivals[s].by_pdf[0].second);
  }
  first_minor_term = entering.size();
  for (const int32_t s : order) {
    for (const auto& [pdf, terms] : std::span(arrivals[s].by_pdf).subspan(1)) add_group(s, pdf, terms);
  }
  for (const int32_t s : OrderBy(departures.size(), [&](int32_t i) { return departures[i].size(); })) {
    if (departures[s].empty()) continue;
    fans.push_back({s, static_cast<int32_t>(departures[s].size())});
    leaving.insert(leaving.end(), departures[s].begin(), departures[s].end());
  }
}

}  // namespace doppio::cudamatrix
