#pragma once

#include "data/utterance-audio.h"
#include "recognizer/model.h"

namespace doppio::recognizer {

// Warns of the first audio that lacks the top of the model's band.
class BandCheck {
 public:
  explicit BandCheck(const Model& model);

  void Check(const data::Utterance& utterance, data::Band band);

 private:
  float top_ = 0;  // Until it has warned.
};

}  // namespace doppio::recognizer
