#include "nnet3/component/component.h"

#include "base/error.h"
#include "cudamatrix/elementwise.h"
#include "nnet3/component/info-line.h"

namespace doppio {

Statistic::Statistic(size_t size, const DoubleVector& means, double stored_count) : sums(size), count(stored_count) {
  if (means.empty()) return;
  if (means.size() != size) Fail("stored statistics have {} values where {} are expected", means.size(), size);
  Upload(means, sums.View());
  if (count != 0) doppio::Scale(count, sums.View());
}

Statistic Statistic::OfSums(size_t size, const DoubleVector& sums, double count) {
  Statistic statistic(size, sums, 0);
  statistic.count = count;
  return statistic;
}

DoubleVector Statistic::Means() const {
  DoubleVector means = Download(sums.View());
  if (count == 0) return means;
  for (double& mean : means) mean /= count;
  return means;
}

void Statistic::Scale(double scale) {
  doppio::Scale(scale, sums.View());
  count = scale == 0 ? 0 : scale * count;
}

void Statistic::Add(double scale, const Statistic& other) {
  if (other.sums.size() != sums.size()) {
    Fail("one has statistics of dimension {}, the other {}", sums.size(), other.sums.size());
  }
  Axpby(scale, other.sums.View(), 1.0, sums.View());
  count += scale * other.count;
}

void Component::Scale(float scale) {
  for (Statistic& statistic : stats_) statistic.Scale(scale);
}

void Component::Add(float scale, const Component& other) {
  for (size_t i = 0; i < stats_.size(); ++i) stats_[i].Add(scale, other.stats_[i]);
}

void Component::ZeroStats() { Component::Scale(0); }

void Component::ListStatistics(std::vector<Statistic*>& list) {
  for (Statistic& statistic : stats_) list.push_back(&statistic);
}

std::string Component::InfoLine(const Fields& fields) const {
  return nnet3::FormatInfoLine(*this, fields, DescribeState());
}

std::string Component::DescribeDims() const {
  return fmt::format(", input-dim={}, output-dim={}", InputDim(), OutputDim());
}

}  // namespace doppio
