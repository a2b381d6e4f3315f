#include "nnet3/plan/operand.h"

#include <algorithm>

namespace doppio::nnet3 {

std::vector<RunPair> FindRuns(std::span<const int32_t> frames, int32_t first, int32_t count) {
  constexpr int32_t kWidestStep = 12;
  std::vector<int32_t> left(frames.begin() + first, frames.begin() + first + count);
  std::vector<RunPair> runs;
  for (int32_t i = 0; i < count; ++i) {
    if (left[i] == kAbsent) continue;
    RunPair best{{left[i], 1}, {first + i, 1}};
    for (int32_t step = 1; step <= kWidestStep && i + step * best.to.count < count; ++step) {
      if (left[i + step] < left[i]) continue;
      const int32_t from_step = left[i + step] - left[i];
      int32_t length = 2;
      while (i + length * step < count && left[i + length * step] == left[i] + int64_t{length} * from_step) ++length;
      if (length > best.to.count) best = {{left[i], length, from_step}, {first + i, length, step}};
    }
    for (int32_t k = 0; k < best.to.count; ++k) left[i + k * best.to.step] = kAbsent;
    runs.push_back(best);
  }
  return runs;
}

Run EvenRun(const Term& term) {
  const std::vector<int32_t>& frames = term.frames;
  if (frames[0] == kAbsent || (frames.size() > 1 && frames[1] < frames[0])) return {};
  const Run run{frames[0], static_cast<int32_t>(frames.size()), frames.size() > 1 ? frames[1] - frames[0] : 1};
  for (int32_t i = 2; i < run.count; ++i) {
    if (frames[i] != run.first + int64_t{i} * run.step) return {};
  }
  return run;
}

Slice SliceOf(const Term& term, const Slice& source, Run frames) {
  return source.Frames(frames).Cols(term.leaf->first_col, term.leaf->dim);
}

void Operand::Append(const FrameAnalysis& analysis, const std::vector<Track>& tracks, const Expression& part, int32_t x,
                     std::span<const int32_t> times) {
  frames = static_cast<int32_t>(times.size());
  std::vector<Term>& terms = parts.emplace_back(Part{cols, part.dim}).terms;
  for (int32_t f = 0; f < frames; ++f) {
    if (times[f] == kAbsent) continue;
    analysis.ForEachReading(part, x, times[f], [&](const Reading& reading) {
      auto term = std::find_if(terms.begin(), terms.end(), [&](const Term& t) { return t.leaf == reading.leaf; });
      if (term == terms.end())
        term = terms.insert(term, {reading.leaf, reading.instance, cols, std::vector(frames, kAbsent)});
      term->frames[f] = 0;
      if (reading.instance < 0) return;
      const std::vector<int32_t>& source = tracks[reading.instance].times;
      const bool dense = source.back() - source.front() + 1 == std::ssize(source);
      term->frames[f] =
          static_cast<int32_t>(dense ? reading.t - source.front()
                                     : std::lower_bound(source.begin(), source.end(), reading.t) - source.begin());
    });
  }
  cols += part.dim;
}

const Term* Operand::AsView() const {
  if (parts.size() != 1 || parts[0].terms.size() != 1) return nullptr;
  const Term& term = parts[0].terms[0];
  return term.source >= 0 && term.leaf->value == 1 && EvenRun(term).count > 0 ? &term : nullptr;
}

}  // namespace doppio::nnet3
