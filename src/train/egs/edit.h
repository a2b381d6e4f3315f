// Changes to the times, contexts and weights of an example.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "base/random.h"
#include "train/example.h"

namespace doppio::train {

struct FrameEdits {
  int32_t frame_shift = 0;
  int32_t left_context = -1;  // Negative to keep all.
  int32_t right_context = -1;
};

// Adds to the times of every entry but "ivector".
void ShiftTimes(std::span<NnetIo> list, int32_t shift);

// Cuts the entry "input" to the contexts around outputs at first_t..last_t. Too little context is an Error.
void TrimContext(const FrameEdits& options, int32_t first_t, int32_t last_t, std::span<NnetIo> list);

// Keeps the outputs at this frame, or all, and trims their context. Returns false if there is no output at the frame.
bool SelectFrames(const FrameEdits& options, std::optional<int32_t> frame, Example& example);
std::optional<int32_t> RandomOutputFrame(const Example& example, Random& random);

// Both act on the output called "output".
void ScaleOutput(Example& example, float weight);
void RenameOutput(Example& example, const std::string& name);

}  // namespace doppio::train
