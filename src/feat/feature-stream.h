#pragma once

#include <cstdint>
#include <span>

#include "feat/front-end.h"

namespace doppio::feat {

// The frames of FrontEnd::Extract, from samples that come in pieces.
class FeatureStream {
 public:
  // The front end must outlive this.
  explicit FeatureStream(const FrontEnd& front_end) : front_end_(front_end) {}

  // Both return the frames that have become ready.
  Matrix Accept(std::span<const float> samples);
  Matrix Flush();

 private:
  Matrix TakeUpTo(int64_t end);

  const FrontEnd& front_end_;
  Vector samples_;
  int64_t first_sample_ = 0;
  int64_t frames_ = 0;
};

}  // namespace doppio::feat
