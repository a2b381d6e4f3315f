#include "nnet3/plan/padding.h"

#include <algorithm>

#include "nnet3/plan/frames.h"

namespace doppio::nnet3 {
namespace {

void CutAfter(int32_t last, std::vector<Request::Io>& list) {
  for (Request::Io& io : list) {
    if (io.times.size() > 1) std::erase_if(io.times, [&](int32_t t) { return t > last; });  // An i-vector stays.
  }
}

}  // namespace

const std::vector<uint8_t>& PaddingMasks::ValidFrames(const Nnet& nnet, const Request& request, const Plan& plan,
                                                      SequenceEnd end) {
  if (const auto known = valid_frames_.find(end); known != valid_frames_.end()) return known->second;
  Request alone = request;
  CutAfter(end.last_input, alone.inputs);
  CutAfter(end.last_output, alone.outputs);
  FrameAnalysis frames(nnet, alone);
  frames.FindNeeded();
  std::vector<uint8_t> valid;
  for (const Track& track : plan.tracks) {
    const std::vector<int32_t> needed =
        track.of_input ? frames.InputNeeded(track.instance) : frames.Needed(track.instance);
    for (const int32_t t : track.times) valid.push_back(std::binary_search(needed.begin(), needed.end(), t) ? 1 : 0);
  }
  return valid_frames_[end] = std::move(valid);
}

void PaddingMasks::Set(const Nnet& nnet, const Request& request, const Plan& plan, std::span<const SequenceEnd> ends) {
  sequences_ = static_cast<int32_t>(ends.size());
  if (ends.empty()) return;
  track_starts_.assign(1, 0);
  for (const Track& track : plan.tracks) track_starts_.push_back(track_starts_.back() + track.times.size());
  const size_t frames = track_starts_.back();
  host_.resize(frames * ends.size());
  padding_before_.assign(frames + 1, 0);
  for (size_t n = 0; n < ends.size(); ++n) {
    const std::vector<uint8_t>& valid = ValidFrames(nnet, request, plan, ends[n]);
    for (size_t f = 0; f < frames; ++f) {
      host_[f * ends.size() + n] = valid[f];
      padding_before_[f + 1] += 1 - valid[f];
    }
  }
  for (size_t f = 0; f < frames; ++f) padding_before_[f + 1] += padding_before_[f];
  Upload(host_, device_.Reserve(host_.size()));
}

RowMask PaddingMasks::Of(Rows rows) const {
  if (sequences_ == 0 || rows.track < 0) return {};
  const size_t first = track_starts_[rows.track] + rows.first;
  return {device_.View().data() + first * sequences_, sequences_,
          padding_before_[first + rows.count] - padding_before_[first]};
}

}  // namespace doppio::nnet3
