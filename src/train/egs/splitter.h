// Divides utterances into chunks of a few allowed lengths, so that chunks can share a minibatch.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/random.h"

namespace doppio::train {

struct ChunkOptions {
  static constexpr int32_t kMostFrames = 10'000'000;

  std::string num_frames = "1";
  int32_t num_frames_overlap = 0;
  int32_t left_context = 0;
  int32_t right_context = 0;
  int32_t left_context_initial = -1;
  int32_t right_context_final = -1;
  int32_t frame_subsampling_factor = 1;
};

// All in input frames. The first frame and the length are multiples of the subsampling factor, so a chunk may end just
// past its utterance.
struct Chunk {
  int32_t first_frame = 0;
  int32_t num_frames = 0;
  int32_t left_context = 0;
  int32_t right_context = 0;
  std::vector<float> output_weights;  // One per output frame: 1/k where k chunks overlap.
};

class UtteranceSplitter {
 public:
  explicit UtteranceSplitter(const ChunkOptions& options);

  // --num-frames, rounded up to multiples of the subsampling factor. Empty for "-1": whole utterances.
  std::span<const int32_t> lengths() const { return lengths_; }

  // No chunks if the utterance is shorter than every length.
  std::vector<Chunk> Split(int32_t utterance_frames, Random& random) const;

  // One chunk of this length from frame 0, with the contexts for both ends of an utterance.
  Chunk Whole(int32_t num_frames) const;

 private:
  struct Candidate {
    std::vector<int32_t> lengths;  // Ascending
    float duration;                // What they cover when they overlap as asked
  };

  void AddCandidates(const std::vector<int32_t>& others);
  std::vector<int32_t> ChooseLengths(int32_t utterance_frames, Random& random) const;
  std::vector<Chunk> Place(const std::vector<int32_t>& lengths, const std::vector<int32_t>& gaps) const;

  ChunkOptions options_;
  std::vector<int32_t> lengths_;
  int32_t longest_ = 0;
  std::vector<Candidate> candidates_;
};

}  // namespace doppio::train
