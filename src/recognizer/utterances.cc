#include "recognizer/utterances.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <numeric>

#include "base/threads.h"
#include "cudamatrix/device.h"
#include "feat/cmvn.h"
#include "recognizer/engine/batches.h"
#include "recognizer/lane.h"

namespace doppio::recognizer {
namespace {

// The utterances that the threads take in turn, and the outcomes that wait for earlier ones.
class Workload {
 public:
  using Report = FunctionRef<void(const data::Utterance&, const Outcome&)>;

  Workload(const Model& model, std::span<const data::Utterance> utterances, const feat::SpeakerStats& speakers,
           data::IvectorLookup& ivectors, Report report, const RecognizeOptions& options)
      : model_(model),
        utterances_(utterances),
        speakers_(speakers),
        ivectors_(ivectors),
        report_(report),
        options_(options) {
    // A speaker's utterances are cut into runs, so that one speaker can keep many threads busy.
    const Engine& engine = model.engine();
    const size_t longest = engine.extractor || engine.settings.features.online_cmvn.speaker_frames > 0 ? 10 : 1;
    for (size_t i = 0; i < utterances.size(); ++i) {
      const data::Utterance& utterance = utterances[i];
      const bool follows = i > 0 && utterance.speaker == utterances[i - 1].speaker && !utterance.speaker.empty() &&
                           utterance.id != utterances[i - 1].id;
      if (!follows || i - run_begins_.back() == longest) run_begins_.push_back(i);
    }
    run_begins_.push_back(utterances.size());
  }

  void Run() {
    const auto runs = std::ssize(run_begins_) - 1;
    if (runs == 0) return;
    const int64_t workers = ActiveGpu() != nullptr ? 1 : std::min<int64_t>(NumThreads(), runs);
    int64_t lanes = model_.engine().chunks ? std::clamp<int64_t>(runs / (2 * workers), 1, 6) : 1;
    if (ActiveGpu() != nullptr) lanes = model_.engine().chunks ? kBatchOnGpu : NumThreads();
    shares_.resize(workers);
    ParallelForEach(workers, [&](int64_t worker) {
      try {
        Work(worker, lanes);
      } catch (...) {
        stopped_ = true;
        throw;
      }
    });
  }

 private:
  void Work(int64_t worker, int64_t count) {
    data::UtteranceReader reader;
    std::list<Lane> lanes;
    while (!stopped_) {
      while (std::ssize(lanes) < count && TakeRun(lanes, reader)) {
      }
      if (lanes.empty()) return;
      Session::Advance(Feed(lanes));
      double share = 0;
      for (Lane& lane : lanes) {
        if (auto ended = lane.Collect()) Deliver(std::move(*ended));
        share += lane.ShareDone();
      }
      lanes.remove_if([](const Lane& lane) { return lane.empty(); });
      if (options_.progress) ShowProgress(worker, share);
    }
  }

  static std::vector<Session*> Feed(std::list<Lane>& lanes) {
    std::vector<std::pair<Lane*, std::vector<Session*>>> fed;
    for (Lane& lane : lanes) fed.push_back({&lane, {}});
    ForEachInBatch(std::ssize(fed), [&](int64_t i) { fed[i].first->Feed(fed[i].second); });
    std::vector<Session*> batch;
    for (const auto& [lane, sessions] : fed) batch.insert(batch.end(), sessions.begin(), sessions.end());
    return batch;
  }

  bool TakeRun(std::list<Lane>& lanes, data::UtteranceReader& reader) {
    std::unique_lock lock(mutex_);
    if (next_run_ + 1 == run_begins_.size()) return false;
    const size_t begin = run_begins_[next_run_++];
    std::vector<std::optional<feat::Ivectors>> found;  // In order, which a sorted archive needs.
    for (size_t i = begin; i < run_begins_[next_run_]; ++i) found.push_back(ivectors_.Find(utterances_[i].id));
    lock.unlock();
    Lane& lane = lanes.emplace_back(model_, options_);
    for (size_t i = 0; i < found.size(); ++i) {
      const data::Utterance& utterance = utterances_[begin + i];
      lane.Add(begin + i, utterance, std::move(found[i]), feat::StatsOf(speakers_, utterance.speaker), reader);
    }
    return true;
  }

  void Deliver(std::pair<size_t, Outcome> ended) {
    const std::lock_guard lock(mutex_);
    waiting_.insert(std::move(ended));
    while (!waiting_.empty() && waiting_.begin()->first == reported_) {
      report_(utterances_[reported_], waiting_.extract(waiting_.begin()).mapped());
      ++reported_;
    }
  }

  void ShowProgress(int64_t worker, double share) {
    const std::lock_guard lock(mutex_);
    shares_[worker] = share;
    options_.progress(
        std::accumulate(shares_.begin(), shares_.end(), static_cast<double>(reported_ + waiting_.size())) /
        static_cast<double>(utterances_.size()));
  }

  const Model& model_;
  std::span<const data::Utterance> utterances_;
  const feat::SpeakerStats& speakers_;
  data::IvectorLookup& ivectors_;
  Report report_;
  const RecognizeOptions& options_;
  std::vector<size_t> run_begins_;
  std::atomic<bool> stopped_ = false;

  std::mutex mutex_;  // For the rest.
  size_t next_run_ = 0;
  size_t reported_ = 0;
  std::map<size_t, Outcome> waiting_;
  std::vector<double> shares_;  // Of each worker's unfinished utterances.
};

}  // namespace

void CheckTakesAudio(const Model& model, const std::string& audio) {
  if (model.sample_rate() > 0) return;
  Fail(ErrorKind::kUnsupported,
       "the model was trained on features of an unknown kind, so it cannot take the audio {}; give a data directory "
       "with feats.scp",
       audio);
}

// Only for speakers with several utterances, since the others are normalized by their own frames anyway.
feat::SpeakerStats GatherSpeakerStats(const Model& model, std::span<const data::Utterance> utterances) {
  const Engine& engine = model.engine();
  if (engine.settings.features.cmvn != "speaker") return {};
  const ContextScope scope(engine.context);
  std::map<std::string, std::vector<const data::Utterance*>> by_speaker;
  for (const data::Utterance& utterance : utterances) {
    if (utterance.speaker != utterance.id) by_speaker[utterance.speaker].push_back(&utterance);
  }
  feat::SpeakerStats speakers;
  std::vector<std::pair<const std::vector<const data::Utterance*>*, DoubleMatrix*>> tasks;
  for (const auto& [speaker, list] : by_speaker) {
    if (list.size() > 1) tasks.emplace_back(&list, &speakers[speaker]);
  }
  ParallelForEach(std::ssize(tasks), [&](int64_t i) {
    data::UtteranceReader reader;
    for (const data::Utterance* utterance : *tasks[i].first) {
      try {
        feat::AccumulateCmvnStats(reader.ReadFeatures(*utterance, engine.front_end), {}, *tasks[i].second);
      } catch (const Error&) {  // It is reported when its turn comes.
      }
    }
  });
  return speakers;
}

std::vector<std::string> Outcome::Words() const {
  std::vector<std::string> words;
  for (const std::vector<Result>& sentences : channels) {
    for (const Result& sentence : sentences) {
      for (const Word& word : sentence.words) words.push_back(word.text);
    }
  }
  return words;
}

void RecognizeAll(const Model& model, std::span<const data::Utterance> utterances, const feat::SpeakerStats& speakers,
                  data::IvectorLookup& ivectors, FunctionRef<void(const data::Utterance&, const Outcome&)> report,
                  const RecognizeOptions& options) {
  Context context = model.engine().context;
  context.threads = options.threads.value_or(context.threads);
  const ContextScope scope(context);
  Workload(model, utterances, speakers, ivectors, report, options).Run();
}

}  // namespace doppio::recognizer
