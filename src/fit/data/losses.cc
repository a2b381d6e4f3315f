#include "fit/data/losses.h"

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace doppio::fit {

Losses::Losses(const Corpus& corpus, double max_share)
    : most_utterances_(max_share * static_cast<double>(corpus.train.size() + corpus.valid.size())),
      most_frames_(max_share * static_cast<double>(corpus.kept_frames)) {}

void Losses::AddNews(std::string line) {
  constexpr int64_t kMostLines = 10;
  if (++told_ <= kMostLines) news_.push_back(std::move(line));
}

void Losses::Lose(const Item& item, const Error& cause) {
  const std::lock_guard lock(mutex_);
  if (absent_.insert(item.source.id).second) absent_frames_ += item.frames;
  if (static_cast<double>(absent_.size()) > most_utterances_ || static_cast<double>(absent_frames_) > most_frames_) {
    Fail(
        "{} utterances have been lost or changed since the run began, such as '{}': {}. Once they are back, the same "
        "command resumes; so does it with `max_dropped`=1, without them",
        absent_.size(), Printable(item.source.id), cause.what());
  }
  if (causes_.emplace(item.source.id, cause.what()).second)
    AddNews(fmt::format("going on without '{}': {}", Printable(item.source.id), cause.what()));
}

void Losses::Regain(const Item& item) {
  const std::lock_guard lock(mutex_);
  if (absent_.erase(item.source.id) > 0) absent_frames_ -= item.frames;
}

void Losses::LoseNoise(const Error& cause) {
  const std::lock_guard lock(mutex_);
  if (noises_.insert(cause.what()).second) AddNews(fmt::format("going on without a noise: {}", cause.what()));
}

std::vector<std::string> Losses::TakeNews() {
  const std::lock_guard lock(mutex_);
  return std::exchange(news_, {});
}

std::string Losses::List() const {
  const std::lock_guard lock(mutex_);
  std::string lines;
  for (const auto& [id, cause] : causes_) lines += fmt::format("{} for a part of the run: {}\n", id, cause);
  return lines;
}

int64_t Losses::count() const {
  const std::lock_guard lock(mutex_);
  return std::ssize(causes_);
}

}  // namespace doppio::fit
