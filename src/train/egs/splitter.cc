#include "train/egs/splitter.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "base/integer-math.h"
#include "base/log.h"
#include "base/text.h"

namespace doppio::train {
namespace {

// The gap before each chunk, in output frames; negative where it overlaps the one before.
std::vector<int32_t> ChooseGaps(const std::vector<int32_t>& lengths, int32_t slack, Random& random) {
  const auto count = static_cast<int32_t>(lengths.size());
  if (slack >= 0) {  // Skipped frames are spread evenly, over both ends too.
    std::vector<int32_t> gaps(count + 1, slack / (count + 1));
    for (int32_t i = 0; i < slack % (count + 1); ++i) ++gaps[i];
    random.Shuffle(gaps);
    return gaps;
  }
  // Each inner boundary overlaps in proportion to the shorter of its two chunks.
  const auto share = [&](int32_t i) { return int64_t{std::min(lengths[i - 1], lengths[i])}; };
  int64_t total = 0;
  for (int32_t i = 1; i < count; ++i) total += share(i);
  std::vector<int32_t> gaps(count, 0);
  int32_t left = -slack;
  for (int32_t i = 1; i < count; ++i) {
    gaps[i] = static_cast<int32_t>(slack * share(i) / std::max<int64_t>(total, 1));
    left += gaps[i];
  }
  for (int32_t i = 1; i <= left && i < count; ++i) --gaps[i];
  return gaps;
}

void ShareWeights(std::vector<Chunk>& chunks, int32_t factor) {
  std::vector<int32_t> cover;
  for (const Chunk& chunk : chunks) {
    const int32_t end = (chunk.first_frame + chunk.num_frames) / factor;
    cover.resize(std::max<size_t>(cover.size(), end));
    for (int32_t t = chunk.first_frame / factor; t < end; ++t) ++cover[t];
  }
  for (Chunk& chunk : chunks) {
    for (int32_t t = chunk.first_frame / factor; t < (chunk.first_frame + chunk.num_frames) / factor; ++t) {
      chunk.output_weights.push_back(1.0F / static_cast<float>(cover[t]));
    }
  }
}

}  // namespace

UtteranceSplitter::UtteranceSplitter(const ChunkOptions& options) : options_(options) {
  if (options.num_frames == "-1") return;
  const int32_t factor = options.frame_subsampling_factor;
  bool rounded = false;
  for (const std::string_view word : doppio::Split(options.num_frames, ',')) {
    const int32_t length = ParseNumber<int32_t>(Trim(word)).value_or(0);
    if (length < 1 || length > ChunkOptions::kMostFrames) {
      Fail(ErrorKind::kBadSetting, "`num_frames`={}: '{}' is not a length from 1 to {}", options.num_frames, word,
           ChunkOptions::kMostFrames);
    }
    lengths_.push_back(RoundUp(length, factor));
    rounded = rounded || lengths_.back() != length;
  }
  if (lengths_.empty())
    Fail(ErrorKind::kBadSetting, "`num_frames` is empty; give chunk lengths of at least 1, or -1 for whole utterances");
  if (rounded)
    Log("Rounded `num_frames`={} up to {}, multiples of {}", options.num_frames, Join(lengths_, ","), factor);
  options_.num_frames_overlap = RoundUp(options.num_frames_overlap, factor);
  if (options_.num_frames_overlap >= lengths_[0]) {
    Fail(ErrorKind::kBadSetting, "`num_frames_overlap`={} must be less than the chunk length, {}",
         options_.num_frames_overlap, lengths_[0]);
  }
  longest_ = *std::max_element(lengths_.begin(), lengths_.end());
  std::vector<int32_t> others(lengths_.begin() + 1, lengths_.end());
  std::erase(others, lengths_[0]);
  std::sort(others.begin(), others.end());
  others.erase(std::unique(others.begin(), others.end()), others.end());
  AddCandidates({});
  for (size_t i = 0; i < others.size(); ++i) {
    AddCandidates({others[i]});
    for (size_t j = i; j < others.size(); ++j) AddCandidates({others[i], others[j]});
  }
}

// These lengths with any number of the usual one, up to a duration that no remainder needs.
void UtteranceSplitter::AddCandidates(const std::vector<int32_t>& others) {
  const int32_t usual = lengths_[0];
  const float overlap = static_cast<float>(options_.num_frames_overlap) / static_cast<float>(usual);
  for (std::vector<int32_t> lengths = others;; lengths.push_back(usual)) {
    std::sort(lengths.begin(), lengths.end());
    auto duration = static_cast<float>(std::accumulate(lengths.begin(), lengths.end(), 0));
    for (size_t i = 1; i < lengths.size(); ++i) duration -= overlap * static_cast<float>(lengths[i - 1]);
    if (duration > static_cast<float>(2 * longest_ + 2 * usual)) return;
    if (!lengths.empty()) candidates_.push_back({lengths, duration});
  }
}

std::vector<int32_t> UtteranceSplitter::ChooseLengths(int32_t utterance_frames, Random& random) const {
  const int32_t advance = lengths_[0] - options_.num_frames_overlap;
  const int32_t extra = std::max(0, CeilDiv(utterance_frames - (2 * longest_ + lengths_[0]), advance));
  const int32_t remainder = utterance_frames - extra * advance;

  const auto cost = [&](const Candidate& candidate) {  // Dropping a frame is twice as bad as repeating one.
    if (candidate.lengths.back() > remainder) return std::numeric_limits<float>::infinity();
    const float excess = candidate.duration - static_cast<float>(remainder);
    return excess > 0 ? excess : -2 * excess;
  };
  float least = std::numeric_limits<float>::infinity();
  for (const Candidate& candidate : candidates_) least = std::min(least, cost(candidate));
  std::vector<const Candidate*> good;
  for (const Candidate& candidate : candidates_) {
    if (cost(candidate) < least + 1.9999F) good.push_back(&candidate);
  }
  if (good.empty()) return {};

  std::vector<int32_t> lengths = good[random.Integer(0, static_cast<int32_t>(good.size()) - 1)]->lengths;
  lengths.insert(lengths.end(), extra, lengths_[0]);
  std::sort(lengths.begin(), lengths.end());
  if (random.Chance(0.5)) std::reverse(lengths.begin(), lengths.end());
  return lengths;
}

std::vector<Chunk> UtteranceSplitter::Place(const std::vector<int32_t>& lengths,
                                            const std::vector<int32_t>& gaps) const {
  const int32_t factor = options_.frame_subsampling_factor;
  std::vector<Chunk> chunks;
  int32_t frame = 0;
  for (size_t i = 0; i < lengths.size(); ++i) {
    frame = std::max(0, frame + gaps[i] * factor);
    chunks.push_back({frame, lengths[i], options_.left_context, options_.right_context});
    frame += lengths[i];
  }
  if (options_.left_context_initial >= 0) chunks.front().left_context = options_.left_context_initial;
  if (options_.right_context_final >= 0) chunks.back().right_context = options_.right_context_final;
  ShareWeights(chunks, factor);
  return chunks;
}

Chunk UtteranceSplitter::Whole(int32_t num_frames) const {
  return Place({RoundUp(num_frames, options_.frame_subsampling_factor)}, {0}).front();
}

std::vector<Chunk> UtteranceSplitter::Split(int32_t utterance_frames, Random& random) const {
  if (utterance_frames <= 0) return {};
  if (lengths_.empty()) return {Whole(utterance_frames)};
  const std::vector<int32_t> lengths = ChooseLengths(utterance_frames, random);
  if (lengths.empty()) return {};
  const int32_t factor = options_.frame_subsampling_factor;
  const int32_t slack = CeilDiv(utterance_frames, factor) - std::accumulate(lengths.begin(), lengths.end(), 0) / factor;
  return Place(lengths, ChooseGaps(lengths, slack, random));
}

}  // namespace doppio::train
