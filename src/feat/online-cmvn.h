#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "io/matrix.h"

namespace doppio::feat {

struct OnlineCmvnOptions {
  int32_t cmn_window = 600;
  int32_t speaker_frames = 600;
  int32_t global_frames = 200;
  bool norm_means = true;
  bool norm_vars = false;
  std::string skip_dims;
};

// Normalizes each frame by the window of frames that ends with it. While that is not full, the speaker's statistics
// stand in for the rest, and then the global ones, each for at most its number of frames. Statistics are as in cmvn.h.
class OnlineCmvn {
 public:
  OnlineCmvn(OnlineCmvnOptions options, DoubleMatrix global, DoubleMatrix speaker = {});

  // For the next frames of the utterance.
  void Apply(Matrix& frames);

 private:
  void Begin(int32_t dim);
  void Borrow(int32_t count);

  OnlineCmvnOptions options_;
  DoubleMatrix global_;
  DoubleMatrix speaker_;
  std::vector<bool> skipped_;
  Vector window_;  // A ring of raw frames.
  int64_t frames_ = 0;
  DoubleMatrix own_;  // Of the window.
  DoubleMatrix borrowed_;
};

}  // namespace doppio::feat
