#include "recognizer/lane.h"

#include <algorithm>

namespace doppio::recognizer {

void Lane::Add(size_t number, const data::Utterance& utterance, std::optional<feat::Ivectors> ivectors,
               DoubleMatrix speaker_stats, data::UtteranceReader& reader) {
  Job& job = jobs_.emplace_back(Job{number, &utterance});
  try {
    if (!ivectors) Fail("it has no i-vector");
    job.options = {.sentence = {.alternatives = options_.alternatives, .rescore = !model_.has_grammar()},
                   .ivectors = std::move(*ivectors),
                   .speaker_stats = std::move(speaker_stats)};
    if (data::UsesAudio(utterance, model_.engine().front_end))
      job.audio = std::make_unique<data::UtteranceAudio>(utterance, reader, options_.raw);
  } catch (const Error& error) {
    job.outcome.failure = error;
  }
}

void Lane::Open(Job& job, int32_t channels) {
  adaptations_.resize(channels);
  job.outcome.channels.resize(channels);
  for (const Adaptation& adaptation : adaptations_) {
    job.options.adaptation = adaptation;
    sessions_.emplace_back(model_.engine(), model_.graph(), job.options);
  }
}

void Lane::FeedAudio(Job& job) {
  for (const double until = job.audio->seconds() + 1; job.audio->seconds() < until;) {
    audio::Wave block = options_.by_channel ? job.audio->Next() : job.audio->NextMixed();
    if (sessions_.empty()) Open(job, block.channels());
    int32_t channel = 0;
    for (Session& session : sessions_)
      block.length() > 0 ? session.Accept(block.samples.Row(channel++), block.sample_rate) : session.End();
    job.outcome.seconds = job.audio->seconds();
    if (block.length() > 0) continue;
    job.outcome.band = job.audio->band();
    return;
  }
}

void Lane::Feed(std::vector<Session*>& batch) {
  Job& job = jobs_.front();
  if (job.outcome.failure) return;
  try {
    if (job.audio) {
      FeedAudio(job);
    } else {
      Matrix features = data::UtteranceReader::ReadStored(*job.utterance);
      job.outcome.seconds = model_.engine().front_end.SecondsOf(features.rows());
      Open(job, 1);
      sessions_.front().AcceptFeatures(std::move(features));
      sessions_.front().End();
    }
    for (Session& session : sessions_) batch.push_back(&session);
  } catch (const Error& error) {
    job.outcome.failure = error;
  }
}

std::optional<std::pair<size_t, Outcome>> Lane::Collect() {
  Job& job = jobs_.front();
  if (!job.outcome.failure) {
    if (std::none_of(sessions_.begin(), sessions_.end(), [](const Session& session) { return session.done(); }))
      return std::nullopt;
    try {
      size_t channel = 0;
      for (Session& session : sessions_) {
        job.outcome.channels[channel] = session.TakeSentences();
        adaptations_[channel++] = session.adaptation();
      }
    } catch (const Error& error) {
      job.outcome.failure = error;
    }
  }
  std::pair<size_t, Outcome> ended{job.number, std::move(job.outcome)};
  sessions_.clear();
  jobs_.pop_front();
  return ended;
}

}  // namespace doppio::recognizer
