#include "train/minibatch.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/error.h"
#include "base/memory-limit.h"
#include "cudamatrix/cu-matrix.h"
#include "feat/dimensions.h"
#include "nnet3/plan/executor.h"

namespace doppio {
namespace {

constexpr int32_t kNever = std::numeric_limits<int32_t>::min();

void RefuseRepeat(const std::vector<nnet3::Request::Io>& earlier, std::string_view name) {
  for (const nnet3::Request::Io& io : earlier) {
    if (io.name == name) Fail("there are two entries called '{}'", name);
  }
}

void AddTo(const DoubleVector& values, DoubleVector& sums) {
  sums.resize(std::max(sums.size(), values.size()));
  for (size_t i = 0; i < values.size(); ++i) sums[i] += values[i];
}

}  // namespace

void Score::Add(const Score& other) {
  objective += other.objective;
  l2 += other.l2;
  weight += other.weight;
  AddTo(other.class_weights, class_weights);
  AddTo(other.class_correct, class_correct);
}

void Accumulate(const std::vector<Score>& scores, std::vector<Score>& totals) {
  for (const Score& score : scores) {
    const auto total =
        std::find_if(totals.begin(), totals.end(), [&](const Score& s) { return s.output == score.output; });
    if (total == totals.end()) {
      totals.push_back(score);
    } else {
      total->Add(score);
    }
  }
}

RowLayout::RowLayout(const NnetIo& io) {
  if (io.indexes.empty()) Fail("'{}' has no rows", io.name);
  for (const Index& index : io.indexes) {
    if (index.x != 0 || index.n < 0 || index.n >= std::ssize(io.indexes)) {
      Fail("'{}' has a row for n = {}, x = {}; sequences must count from 0, and x must be 0", io.name, index.n,
           index.x);
    }
    sequences = std::max(sequences, index.n + 1);
    if (times.empty() || index.t > times.back()) {
      times.push_back(index.t);
    } else if (const auto place = std::lower_bound(times.begin(), times.end(), index.t); *place != index.t) {
      times.insert(place, index.t);
    }
  }
  std::vector<int32_t> lengths(sequences);
  for (const Index& index : io.indexes) ++lengths[index.n];
  CheckMemoryFor(static_cast<double>(times.size()) * sequences * sizeof(float) * io.features.cols());
  std::vector<bool> taken(times.size() * sequences);
  for (const Index& index : io.indexes) {
    const auto frame = static_cast<int32_t>(std::lower_bound(times.begin(), times.end(), index.t) - times.begin());
    rows.push_back(frame * sequences + index.n);
    if (frame >= lengths[index.n] || taken[rows.back()]) {
      Fail("in '{}', sequence {} repeats a frame, or lacks one that others have before its end", io.name, index.n);
    }
    taken[rows.back()] = true;
  }
  for (const int32_t length : lengths) {
    if (length == 0) Fail("'{}' has no rows for sequence {}", io.name, last_times.size());
    last_times.push_back(times[length - 1]);
  }
}

Matrix RowLayout::Arrange(const GeneralMatrix& features) const {
  CheckFinite(features);
  const Matrix dense = features.ToDense();
  Matrix arranged(static_cast<int32_t>(times.size()) * sequences, dense.cols());
  for (int32_t r = 0; r < dense.rows(); ++r)
    std::copy_n(dense.Row(r).begin(), dense.cols(), arranged.Row(rows[r]).begin());
  return arranged;
}

void Minibatch::NoteEnds(const nnet3::Request::Io& io, const std::vector<int32_t>& last_times,
                         int32_t nnet3::SequenceEnd::*end) {
  if (sequences_ == 0) {
    sequences_ = static_cast<int32_t>(last_times.size());
    ends_.assign(sequences_, {kNever, kNever});
  }
  if (std::ssize(last_times) != sequences_)
    Fail("'{}' has {} sequences, and other entries {}", io.name, last_times.size(), sequences_);
  for (int32_t n = 0; n < sequences_; ++n) {
    if (io.times.size() > 1) ends_[n].*end = std::max(ends_[n].*end, last_times[n]);
    request_.unequal_lengths |= last_times[n] != io.times.back();
  }
}

void Minibatch::AddInput(const NnetIo& io, const Nnet& nnet) {
  const int32_t dim = nnet.InputDim(io.name);
  if (io.features.cols() != dim)
    Fail("'{}' has dimension {}, but the model takes {}{}", io.name, io.features.cols(), dim,
         io.name == "input" ? "; " + feat::WhyDimensionsDiffer(io.features.cols(), dim) : "");
  RefuseRepeat(request_.inputs, io.name);
  const RowLayout layout(io);
  inputs_.push_back(WithContext("input", io.name, [&] { return layout.Arrange(io.features); }));
  request_.inputs.push_back({io.name, layout.times});
  NoteEnds(request_.inputs.back(), layout.last_times, &nnet3::SequenceEnd::last_input);
}

void Minibatch::AddOutput(const std::string& name, std::vector<int32_t> times, const std::vector<int32_t>& last_times) {
  RefuseRepeat(request_.outputs, name);
  request_.outputs.push_back({name, std::move(times)});
  NoteEnds(request_.outputs.back(), last_times, &nnet3::SequenceEnd::last_output);
}

void Minibatch::Lengthen(int32_t frames) {
  const auto extend = [&](std::vector<int32_t>& times) {
    if (times.size() < 2) return;
    const int32_t step = times.back() - times[times.size() - 2];
    for (const int32_t t : nnet3::Times(times.back() + step, frames / step, step)) times.push_back(t);
  };
  for (nnet3::Request::Io& output : request_.outputs) extend(output.times);
  for (size_t i = 0; i < inputs_.size(); ++i) {
    extend(request_.inputs[i].times);
    Matrix longer(static_cast<int32_t>(request_.inputs[i].times.size()) * sequences_, inputs_[i].cols());
    std::copy(inputs_[i].values().begin(), inputs_[i].values().end(), longer.data());
    inputs_[i] = std::move(longer);
  }
  request_.unequal_lengths = true;
}

void Minibatch::Load(const nnet3::Request& request, nnet3::Executor& executor) const {
  executor.Prepare(request, sequences_, request.unequal_lengths ? ends_ : std::span<const nnet3::SequenceEnd>());
  for (size_t i = 0; i < inputs_.size(); ++i) Upload(inputs_[i], executor.Input(request_.inputs[i].name));
}

float Minibatch::LargestInput() const {
  float largest = 0;
  for (const Matrix& input : inputs_) {
    for (const float value : input.values()) largest = std::max(largest, std::abs(value));
  }
  return largest;
}

}  // namespace doppio
