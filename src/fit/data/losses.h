// What goes missing while a run is under way. The run goes on without it, and says so.
#pragma once

#include <map>
#include <mutex>
#include <set>
#include <string>

#include "base/error.h"
#include "fit/data/corpus.h"

namespace doppio::fit {

// Several threads may use it.
class Losses : Pinned {
 public:
  Losses(const Corpus& corpus, double max_share);

  // An utterance is tried again in every epoch, and counts only while it fails. Too many are an Error.
  void Lose(const Item& item, const Error& cause);
  void Regain(const Item& item);

  void LoseNoise(const Error& cause);

  // A line for the user about each that is new since the last call, but not about more than a few.
  std::vector<std::string> TakeNews();

  // Those that have ever failed, as in Corpus::DroppedList.
  std::string List() const;
  int64_t count() const;

 private:
  void AddNews(std::string line);

  double most_utterances_;
  double most_frames_;
  mutable std::mutex mutex_;
  std::map<std::string, std::string> causes_;
  std::set<std::string> absent_;
  int64_t absent_frames_ = 0;
  std::set<std::string> noises_;
  std::vector<std::string> news_;
  int64_t told_ = 0;
};

}  // namespace doppio::fit
