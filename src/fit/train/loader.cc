#include "fit/train/loader.h"

#include <algorithm>
#include <ctime>

#include <system_error>
#include "base/error.h"
#include "base/integer-math.h"
#include "base/threads.h"

namespace doppio::fit {
namespace {

double ThreadSeconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

// The rows of one of an example's inputs, sequence after sequence.
struct InputRows {
  std::vector<Index> indexes;
  Vector values;

  void Add(Index index, std::span<const float> row) {
    indexes.push_back(index);
    values.insert(values.end(), row.begin(), row.end());
  }

  NnetIo Finish(std::string name) {
    const auto count = static_cast<int32_t>(indexes.size());
    const auto dim = static_cast<int32_t>(values.size() / count);
    return {std::move(name), std::move(indexes), GeneralMatrix(Matrix(count, dim, std::move(values)))};
  }
};

struct Drawn {
  const Item* item;
  Augmentation augmentation;
  Augmenter::Input input;
};

// An utterance that has been lost gives its place to the next of its minibatch, which has about its length, or else to
// any other. So every rank still takes every step.
std::optional<Drawn> DrawOrReplace(const ExampleMaker& maker, std::span<const Item> items,
                                   const PlannedMinibatch& planned, size_t n, data::UtteranceReader& reader) {
  const size_t count = planned.items.size();
  for (size_t k = 0; k < count + items.size(); ++k) {
    const Item& item = items[k < count ? planned.items[(n + k) % count] : (planned.items[n] + k) % items.size()];
    const Augmentation augmentation = maker.planner.Draw(item, planned.epoch);
    if (auto input = maker.augmenter.Apply(item, augmentation, reader))
      return Drawn{&item, augmentation, std::move(*input)};
  }
  return std::nullopt;
}

}  // namespace

// As in decoding, an utterance repeats its first and last frame to give the network its context.
train::ChainExample ExampleMaker::Make(std::span<const Item> items, const PlannedMinibatch& planned,
                                       data::UtteranceReader& reader) const {
  static const std::vector<int32_t> kNoWords;
  InputRows input;
  InputRows ivector;
  train::ChainOutput output{.t_step = frame_subsampling_factor};
  for (int32_t n = 0; n < std::ssize(planned.items); ++n) {
    const std::optional<Drawn> drawn = DrawOrReplace(*this, items, planned, n, reader);
    if (!drawn) return {};
    const Item& item = *drawn->item;
    const Augmentation& augmentation = drawn->augmentation;
    const Matrix& features = drawn->input.features;
    WithContext("utterance", item.source.id, [&] {
      const int32_t outputs = CeilDiv(features.rows(), frame_subsampling_factor);
      if (n == 0)
        input.values.reserve((planned.frames + planned.items.size() * (context.left + context.right)) *
                             features.cols());
      for (int32_t t = -context.left; t <= (outputs - 1) * frame_subsampling_factor + context.right; ++t) {
        input.Add({n, t}, features.Row(std::clamp(t + augmentation.shift, 0, features.rows() - 1)));
      }
      if (const Matrix rows = drawn->input.IvectorsOf(item, ivectors).rows; !rows.empty()) {
        ivector.Add({n, 0}, rows.Row(augmentation.random.Fork("ivector").Integer(0, 0, rows.rows() - 1)));
      }
      chain::Supervision supervision = supervisor.Supervise(augmentation.speechless ? kNoWords : item.words, outputs);
      if (n == 0) {
        output.supervision = std::move(supervision);
      } else {
        output.supervision.Append(std::move(supervision));
      }
    });
  }
  train::ChainExample example;
  example.inputs.push_back(input.Finish("input"));
  if (!ivector.indexes.empty()) example.inputs.push_back(ivector.Finish("ivector"));
  example.outputs.push_back(std::move(output));
  return example;
}

Loader::Loader(const ExampleMaker& maker, std::span<const Item> items, std::span<const PlannedMinibatch> plan,
               int threads)
    : maker_(maker), items_(items), plan_(plan), lookahead_(2 * threads + 2) {
  try {
    for (int i = 0; i < threads; ++i) threads_.push_back(StartThread([this] { Work(); }));
  } catch (const std::system_error& error) {
    Stop();
    Fail(ErrorKind::kSystem, "cannot start {} threads to make minibatches: {}; lower `num_threads`", threads,
         error.what());
  }
}

Loader::~Loader() { Stop(); }

void Loader::Stop() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void Loader::Work() {
  data::UtteranceReader reader;
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return stopping_ || started_ < taken_ + lookahead_; });
    if (stopping_ || started_ == plan_.size()) return;
    const size_t index = started_++;
    lock.unlock();
    Result result;
    const double before = ThreadSeconds();
    try {
      result.example = maker_.Make(items_, plan_[index], reader);
    } catch (...) {
      result.failure = std::current_exception();
    }
    result.cpu_seconds = ThreadSeconds() - before;
    lock.lock();
    ready_[index] = std::move(result);
    changed_.notify_all();
  }
}

train::ChainExample Loader::Next() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return ready_.contains(taken_); });
  Result result = std::move(ready_.extract(taken_++).mapped());
  lock.unlock();
  changed_.notify_all();
  if (result.failure) std::rethrow_exception(result.failure);
  cpu_seconds_ += result.cpu_seconds;
  return std::move(result.example);
}

}  // namespace doppio::fit
