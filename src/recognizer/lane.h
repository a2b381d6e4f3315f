#pragma once

#include <deque>
#include <list>
#include <vector>

#include "recognizer/engine/session.h"
#include "recognizer/utterances.h"

namespace doppio::recognizer {

// Takes some utterances of one speaker through a Session for each channel, one utterance after the other.
class Lane : Pinned {
 public:
  // Both must outlive this.
  Lane(const Model& model, const RecognizeOptions& options) : model_(model), options_(options) {}

  // A segment's audio is read here, so that a recording which must be decoded whole is not decoded again for each.
  void Add(size_t number, const data::Utterance& utterance, std::optional<feat::Ivectors> ivectors,
           DoubleMatrix speaker_stats, data::UtteranceReader& reader);

  bool empty() const { return jobs_.empty(); }

  // Gives the sessions about a second of audio, and appends them to the batch.
  void Feed(std::vector<Session*>& batch);

  // After the batch has advanced. If an utterance has ended, returns its number and its outcome.
  std::optional<std::pair<size_t, Outcome>> Collect();

  // Of the utterance that is under way.
  double ShareDone() const { return empty() || !jobs_.front().audio ? 0 : jobs_.front().audio->ShareDone(); }

 private:
  struct Job {
    size_t number;
    const data::Utterance* utterance;
    SessionOptions options;
    std::unique_ptr<data::UtteranceAudio> audio;  // Null for stored features.
    Outcome outcome;
  };

  void Open(Job& job, int32_t channels);
  void FeedAudio(Job& job);

  const Model& model_;
  const RecognizeOptions& options_;
  std::deque<Job> jobs_;
  std::list<Session> sessions_;
  std::vector<Adaptation> adaptations_;  // By channel.
};

}  // namespace doppio::recognizer
