// Recognition of audio as it comes.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "recognizer/engine/endpoints.h"
#include "recognizer/model.h"
#include "recognizer/speaker-model.h"

namespace doppio::recognizer {

struct StreamOptions {
  int32_t sample_rate = 0;   // Of the audio; 0 for the model's own.
  int32_t alternatives = 0;  // How many of the best paths a result lists.
  Endpoints endpoints;
  std::optional<SpeakerModel> speakers;  // With it, results get speaker vectors.
};

// One source of speech, for one thread at a time. It keeps its model alive. On a CPU in fp32, its results depend
// neither on how the audio is cut into pieces nor on the streams that advance with it.
class Stream {
 public:
  static constexpr float kLargestSample = 1e11F;

  // A model that needs whole utterances is refused.
  explicit Stream(Model model, StreamOptions options = {});
  Stream(Stream&& other) noexcept;
  Stream& operator=(Stream&& other) noexcept;
  ~Stream();

  // All options but the sample rate may change at any time.
  const StreamOptions& options() const;
  void Change(StreamOptions options);

  // Decodes samples of one channel, on the scale of 16-bit integers.
  void Accept(std::span<const float> samples);

  // The same in two steps. The network is quicker for many streams together, and they are spread over the model's
  // threads. An Error in one of them does not stop the others; its TakeSentences or Flush throws it.
  void Queue(std::span<const float> samples);
  static void Advance(std::span<Stream* const> streams);

  // The sentences that pauses have ended since the last call, or the first few of them.
  std::vector<Result> TakeSentences(size_t most = SIZE_MAX);

  // The best guess at the sentence that is under way, and the same after the sentences that have not been taken.
  Hypothesis Partial() const;
  Hypothesis Untaken() const;

  // Whether the speaker has stopped since all was last taken, or has been silent or gone on for long.
  bool IsAtEndpoint() const;

  // Ends the sentence that is under way, and returns all that has not been taken as one result. The audio goes on.
  Result Cut();

  // Ends the audio, and returns all that has not been taken as one result. The stream is then ready for more of the
  // same speaker, with times that start again at 0.
  Result Flush();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace doppio::recognizer
