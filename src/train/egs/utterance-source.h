// What every tool that makes examples does with an utterance's features and i-vectors.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/random.h"
#include "train/egs/splitter.h"
#include "train/example.h"

namespace doppio::train {

struct GetEgsOptions {
  ChunkOptions chunks;
  bool compress = true;
  std::string online_ivectors;
  int32_t online_ivector_period = 1;
  int32_t length_tolerance = 100;
  int32_t srand = 0;
};

struct SourceUtterance {
  const GetEgsOptions& options;
  const std::string& key;
  const GeneralMatrix& features;  // Finite, and not empty
  const Matrix* ivectors;         // Null if the tool was given none
  Random random;                  // Depends only on the seed and the key

  // "input", with the first and last frame repeated where the context needs it, and "ivector" if there is one.
  // Times count from the chunk's first frame.
  std::vector<NnetIo> CutInputs(const Chunk& chunk);

  std::string ChunkKey(const Chunk& chunk) const;  // "<utterance>-<first frame>"

  // The reason for skipping the utterance if supervision of this many output frames does not fit it.
  std::optional<std::string> CheckLength(int32_t output_frames, int32_t tolerance) const;
};

}  // namespace doppio::train
