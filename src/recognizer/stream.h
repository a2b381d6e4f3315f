// Recognition of audio as it comes.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "recognizer/model.h"

namespace doppio::recognizer {

struct StreamOptions {
  int32_t sample_rate = 0;   // Of the audio; 0 for the model's own.
  int32_t alternatives = 0;  // How many of the best paths a result lists.
};

// One source of speech, for one thread at a time. It keeps its model alive. Its results depend neither on how the audio
// is cut into pieces nor on the streams that advance with it.
class Stream {
 public:
  // A model that needs whole utterances is refused.
  explicit Stream(Model model, StreamOptions options = {});
  Stream(Stream&& other) noexcept;
  Stream& operator=(Stream&& other) noexcept;
  ~Stream();

  // Decodes samples of one channel, on the scale of 16-bit integers.
  void Accept(std::span<const float> samples);

  // The same in two steps. The network is quicker for many streams together, and they are spread over the model's
  // threads. An Error in one of them does not stop the others; its TakeSentences or Flush throws it.
  void Queue(std::span<const float> samples);
  static void Advance(std::span<Stream* const> streams);

  // The sentences that pauses have ended since the last call.
  std::vector<Result> TakeSentences();

  // The best guess at the sentence that is under way.
  Hypothesis Partial() const;

  // Ends the audio, and returns all that has not been taken as one result. The stream is then ready for more of the
  // same speaker, with times that start again at 0.
  Result Flush();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace doppio::recognizer
