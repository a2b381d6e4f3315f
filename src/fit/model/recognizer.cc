#include "fit/model/recognizer.h"

#include <algorithm>

#include "base/error.h"
#include "cudamatrix/device.h"
#include "decoder/lang/word-positions.h"
#include "hmm/alignment.h"
#include "nnet3/model/operations.h"

namespace doppio {

std::vector<std::string> WordsOf(const std::vector<RecognizedWord>& recognized) {
  std::vector<std::string> words;
  words.reserve(recognized.size());
  for (const RecognizedWord& word : recognized) words.push_back(word.word);
  return words;
}

InferenceOptions InferenceOptionsFor(const ModelSettings& settings) {
  return {.acoustic_scale = settings.acoustic_scale,
          .frames_per_chunk = 3000,
          .frame_subsampling_factor = settings.frame_subsampling_factor,
          .extra_left_context = 60,
          .extra_right_context = 60,
          .extra_left_context_initial = 0,
          .extra_right_context_final = 0};
}

int64_t InferenceGrain(int64_t count) { return ActiveGpu() != nullptr ? count : 1; }

Recognizer::Recognizer(const ModelFolder& folder, float beam)
    : folder_(folder),
      nnet_(folder.model.nnet),
      graph_(folder.graph, folder.model.transitions.pdf_of_id()),
      beam_(beam),
      knows_times_(HasWordPositions(folder.phones)) {
  if (folder.model.OutputDim() != folder.model.transitions.NumPdfs()) {
    Fail("the network has {} outputs, but the transition model has {} pdfs", folder.model.OutputDim(),
         folder.model.transitions.NumPdfs());
  }
  PrepareForTest(nnet_);
}

Recognizer::Worker::Worker(const Recognizer& recognizer)
    : recognizer_(recognizer),
      inference_(recognizer.nnet_, InferenceOptionsFor(recognizer.folder_.settings), recognizer.folder_.model.priors),
      search_({.beam = recognizer.beam_, .lattice_beam = 0, .max_active = kMaxActive}) {}

std::vector<RecognizedWord> Recognizer::Worker::Recognize(const Matrix& features, const Ivectors& ivectors) {
  if (features.empty()) return {};
  search_.Start(recognizer_.graph_);
  search_.Advance(inference_.Compute(features, ivectors));
  const std::optional<LatticePath> path = BestPath(search_.RawLattice(search_.ReachedFinalState()));
  if (!path) return {};
  return recognizer_.WordsOnPath(*path, features.rows());
}

// A graph moves word labels away from their phones, but keeps their order.
std::vector<RecognizedWord> Recognizer::WordsOnPath(const LatticePath& path, int32_t frames) const {
  std::vector<RecognizedWord> words;
  const int32_t unheard = knows_times_ ? frames : 0;  // A path that was cut off may have a word before its phones.
  for (const int32_t id : path.words) words.push_back({folder_.words.Symbol(id), unheard, unheard});
  if (!knows_times_) return words;
  size_t started = 0;
  int32_t now = 0;
  for (const PhoneSegment& segment : SplitIntoPhones(path.alignment, folder_.model.transitions)) {
    const char position = PositionInWord(folder_.phones.Symbol(segment.phone));
    if (position == 'B' || position == 'S') {
      if (started == words.size()) break;
      words[started++].begin = now;
    }
    now = std::min(now + segment.frames * folder_.settings.frame_subsampling_factor, frames);
    if (position != 0 && started > 0) words[started - 1].end = now;
  }
  return words;
}

}  // namespace doppio
