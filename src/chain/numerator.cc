#include "chain/numerator.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "chain/frame-graph.h"

namespace doppio::chain {
namespace {

constexpr double kMinusInfinity = -std::numeric_limits<double>::infinity();

// Probabilities, rescaled on every frame. This takes no exp or log per arc, but loses a state that falls some 700 nats
// behind the best. That matters only if the state's beta is correspondingly huge, which Reliable looks for.
struct Probabilities {
  static constexpr double kZero = 0;
  static double FromLog(double x) { return std::exp(x); }
  static double ToLog(double x) { return std::log(x); }
  static double ToProbability(double x) { return x; }
  static double Plus(double a, double b) { return a + b; }
  static double Times(double a, double b) { return a * b; }
  static double Inverse(double x) { return 1 / x; }
  static bool Reliable(double beta_sum) { return beta_sum < 1e280; }
};

struct LogProbabilities {
  static constexpr double kZero = kMinusInfinity;
  static double FromLog(double x) { return x; }
  static double ToLog(double x) { return x; }
  static double ToProbability(double x) { return std::exp(x); }
  static double Plus(double a, double b) {
    if (a < b) std::swap(a, b);
    return b == kZero ? a : a + std::log1p(std::exp(b - a));
  }
  static double Times(double a, double b) { return a + b; }
  static double Inverse(double x) { return -x; }
  static bool Reliable(double /*beta_sum*/) { return true; }
};

}  // namespace

void Numerator::ListPdfs(const Fst& graph, std::vector<int32_t>& pdfs) {
  const size_t first = pdfs.size();
  for (const Fst::State& state : graph.states) {
    for (const Arc& arc : state.arcs) {
      const int32_t pdf = arc.ilabel - 1;
      if (pdf >= std::ssize(column_of_pdf_)) column_of_pdf_.resize(pdf + 1, -1);
      if (std::exchange(column_of_pdf_[pdf], 0) < 0) pdfs.push_back(pdf);
    }
  }
  for (size_t k = first; k < pdfs.size(); ++k) column_of_pdf_[pdfs[k]] = -1;
}

void Numerator::Prepare(const SequenceSupervision& sequence, bool end_to_end, std::span<const int32_t> pdfs) {
  const Fst& graph = sequence.graph;
  num_frames_ = sequence.num_frames;
  num_states_ = graph.NumStates();
  num_columns_ = pdfs.size();
  boundaries_.clear();
  if (!end_to_end) FindFrameBoundaries(graph, boundaries_);

  for (int32_t k = 0; k < std::ssize(pdfs); ++k) {
    if (pdfs[k] >= std::ssize(column_of_pdf_)) column_of_pdf_.resize(pdfs[k] + 1, -1);
    column_of_pdf_[pdfs[k]] = k;
  }
  transitions_.clear();
  first_transition_.assign(1, 0);
  for (int32_t s = 0; s < num_states_; ++s) {
    for (const Arc& arc : graph.states[s].arcs) {
      transitions_.push_back({s, arc.next, column_of_pdf_[arc.ilabel - 1], arc.weight, 0});
    }
    first_transition_.push_back(static_cast<int32_t>(transitions_.size()));
  }
  for (const int32_t pdf : pdfs) column_of_pdf_[pdf] = -1;

  emissions_.resize(num_frames_ * num_columns_);
  rescale_.resize(num_frames_ + 1);
  beta_.resize(size_t{2} * num_states_);
}

Numerator::Range Numerator::StatesAt(int32_t t) const {
  return boundaries_.empty() ? Range{0, num_states_} : Range{boundaries_[t], boundaries_[t + 1]};
}

std::span<const Numerator::Transition> Numerator::TransitionsAt(int32_t t) const {
  const Range states = StatesAt(t);
  return {transitions_.data() + first_transition_[states.begin], transitions_.data() + first_transition_[states.end]};
}

// In a frame graph each state has one time, so all frames share one row.
double* Numerator::Alpha(int32_t t) { return &alpha_[boundaries_.empty() ? static_cast<size_t>(t) * num_states_ : 0]; }

template <typename A>
double Numerator::Forward(const Fst& graph, const float* y) {
  for (Transition& transition : transitions_) transition.weight = A::FromLog(-transition.cost);
  alpha_.assign(static_cast<size_t>(boundaries_.empty() ? num_frames_ + 1 : 1) * num_states_, A::kZero);
  alpha_[graph.start] = A::FromLog(0);

  double log_total = 0;
  const auto rescale_by = [&](int32_t t, double sum) {
    log_total += A::ToLog(sum);
    rescale_[t] = A::Inverse(sum);
  };
  for (int32_t t = 0; t < num_frames_; ++t, y += num_columns_) {
    double* emissions = emissions_.data() + t * num_columns_;
    const double largest = *std::max_element(y, y + num_columns_);
    for (size_t k = 0; k < num_columns_; ++k) emissions[k] = A::FromLog(y[k] - largest);
    log_total += largest;

    const double* alpha = Alpha(t);
    double* next = Alpha(t + 1);
    for (const Transition& arc : TransitionsAt(t)) {
      next[arc.to] = A::Plus(next[arc.to], A::Times(alpha[arc.from], A::Times(arc.weight, emissions[arc.column])));
    }
    const Range reached = StatesAt(t + 1);
    double sum = A::kZero;
    for (int32_t s = reached.begin; s < reached.end; ++s) sum = A::Plus(sum, next[s]);
    if (sum == A::kZero) return kMinusInfinity;
    rescale_by(t, sum);
    for (int32_t s = reached.begin; s < reached.end; ++s) next[s] = A::Times(next[s], rescale_[t]);
  }

  const Range last = StatesAt(num_frames_);
  double sum = A::kZero;
  for (int32_t s = last.begin; s < last.end; ++s) {
    sum = A::Plus(sum, A::Times(Alpha(num_frames_)[s], A::FromLog(-graph.states[s].final)));
  }
  rescale_by(num_frames_, sum);
  return log_total;
}

// Beta is scaled so that the sum of alpha * beta over states is 1. Returns whether the result can be trusted.
template <typename A>
bool Numerator::Backward(const Fst& graph) {
  posteriors_.assign(emissions_.size(), 0);
  double* beta = beta_.data();
  double* later = beta + num_states_;
  const Range last = StatesAt(num_frames_);
  for (int32_t s = last.begin; s < last.end; ++s) {
    later[s] = A::Times(A::FromLog(-graph.states[s].final), rescale_[num_frames_]);
  }
  for (int32_t t = num_frames_ - 1; t >= 0; --t, std::swap(beta, later)) {
    const Range reached = StatesAt(t + 1);
    double sum = A::kZero;
    for (int32_t s = reached.begin; s < reached.end; ++s) {
      later[s] = A::Times(later[s], rescale_[t]);
      sum = A::Plus(sum, later[s]);
    }
    if (!A::Reliable(sum)) return false;

    const Range states = StatesAt(t);
    std::fill(beta + states.begin, beta + states.end, A::kZero);
    const double* alpha = Alpha(t);
    const double* emissions = emissions_.data() + t * num_columns_;
    double* posteriors = posteriors_.data() + t * num_columns_;
    for (const Transition& arc : TransitionsAt(t)) {
      const double onward = A::Times(A::Times(arc.weight, emissions[arc.column]), later[arc.to]);
      beta[arc.from] = A::Plus(beta[arc.from], onward);
      posteriors[arc.column] += A::ToProbability(A::Times(alpha[arc.from], onward));
    }
  }
  return true;
}

double Numerator::Compute(const SequenceSupervision& sequence, bool end_to_end, std::span<const int32_t> pdfs,
                          std::span<float> values) {
  if (pdfs.empty()) return kMinusInfinity;
  Prepare(sequence, end_to_end, pdfs);
  double log_total = Forward<Probabilities>(sequence.graph, values.data());
  if (!std::isfinite(log_total) || !Backward<Probabilities>(sequence.graph)) {
    log_total = Forward<LogProbabilities>(sequence.graph, values.data());
    if (!std::isfinite(log_total) || !Backward<LogProbabilities>(sequence.graph)) posteriors_.assign(values.size(), 0);
  }
  // Denormal numbers would slow down the network's backward pass.
  const auto narrow = [](double posterior) { return posterior < 1e-20 ? 0.0F : static_cast<float>(posterior); };
  std::transform(posteriors_.begin(), posteriors_.end(), values.begin(), narrow);
  return log_total;
}

}  // namespace doppio::chain
