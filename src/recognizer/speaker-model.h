// Vectors that tell voices apart.
#pragma once

#include <memory>
#include <string>

#include "base/context.h"

namespace doppio::recognizer {

struct SpeakerParts;

// It never changes, so any number of threads and streams may share it.
class SpeakerModel {
 public:
  // An x-vector model as Vosk publishes them: mfcc.conf, final.ext.raw, mean.vec and transform.mat.
  explicit SpeakerModel(const std::string& folder, const Context& context = CurrentContext());

  // For the library itself.
  const std::shared_ptr<const SpeakerParts>& parts() const { return parts_; }

 private:
  std::shared_ptr<const SpeakerParts> parts_;
};

}  // namespace doppio::recognizer
