#include "nnet3/component/sequence-reverse.h"

#include <algorithm>

namespace doppio::nnet3 {

void SequenceReverseComponent::Record::Declare(Fields& f) {
  f.Add(dim, "dim", "<Dim>", "Input and output dimension").Required().Dimension();
}

InputPattern SequenceReverseComponent::Pattern() const {
  return {{0}, {{.first = -InputPattern::Window::kUnbounded, .last = InputPattern::Window::kUnbounded}}};
}

SequenceReverseComponent::Memo SequenceReverseComponent::ReserveMemo(const Batch& batch, Arena& arena) const {
  const std::span<const int32_t> all = batch.input_times;
  std::vector<int32_t> frames;
  std::vector<int32_t> places(all.size(), -1);
  for (const int32_t t : batch.times) {
    frames.push_back(static_cast<int32_t>(std::lower_bound(all.begin(), all.end(), t) - all.begin()));
    places[frames.back()] = static_cast<int32_t>(frames.size()) - 1;
  }
  const Shape shape{static_cast<int32_t>(all.size()), batch.sequences, 1};
  return {{arena.Array<int32_t>(shape.size()).data(), shape}, arena.Keep(frames), arena.Keep(places)};
}

void SequenceReverseComponent::Propagate(const Batch& batch, ConstCuSubMatrix in, CuSubMatrix out, Memo& memo) const {
  FindPartners(batch.input_mask, memo.partners);
  ReverseSequences(memo.partners, memo.frames, in, out);
}

void SequenceReverseComponent::Backprop(const Batch& /*batch*/, const BackpropViews& views, const Memo& memo) const {
  ReverseSequencesBackprop(memo.partners, memo.places, views.out_deriv, views.in_deriv);
}

}  // namespace doppio::nnet3
