// Vosk decodes batches in the background. Here audio waits until a result is asked for, and then all the model's
// streams advance together, on all cores, and after vosk_gpu_init with the network on the GPU.
#include <atomic>
#include <deque>
#include <mutex>
#include <set>

#include "api/vosk/functions.h"
#include "api/vosk/handles.h"
#include "api/vosk/texts.h"

namespace doppio::api::vosk {

// One lock guards this and all its recognizers.
struct Batch {
  void Advance() {
    const std::vector<DoppioStream*> streams(waiting.begin(), waiting.end());
    waiting.clear();
    Check(doppio_streams_advance(streams.data(), streams.size()));
  }

  Owned<DoppioModel> model;
  std::mutex mutex;
  std::set<DoppioStream*> waiting;
};

class BatchRecognizer {
 public:
  BatchRecognizer(std::shared_ptr<Batch> batch, float rate)
      : batch_(std::move(batch)),
        rate_(WholeRate(rate)),
        stream_(Get<DoppioStream>(doppio_stream_open, batch_->model.get(), rate_)) {}
  BatchRecognizer(const BatchRecognizer&) = delete;
  BatchRecognizer& operator=(const BatchRecognizer&) = delete;

  ~BatchRecognizer() {
    const std::lock_guard lock(batch_->mutex);
    batch_->waiting.erase(stream_.get());
  }

  std::mutex& mutex() const { return batch_->mutex; }

  void SetNlsml(bool on) { format_.alternatives = format_.nlsml = on; }

  void Accept(std::span<const char> bytes) {
    constexpr int64_t kMostSecondsWaiting = 30;
    const std::vector<int16_t> samples = joiner_.Join(bytes);
    Check(doppio_stream_queue_int16(stream_.get(), samples.data(), samples.size()));
    if (batch_->waiting.insert(stream_.get()).second) samples_decoded_ = samples_;
    samples_ += std::ssize(samples);
    if (samples_ - samples_decoded_ > kMostSecondsWaiting * rate_) Collect();
  }

  void Collect() {
    if (batch_->waiting.contains(stream_.get())) batch_->Advance();
    while (const auto sentence = Get<const DoppioResult>(doppio_stream_next, stream_.get()))
      results_.push_back(ResultText(*sentence, format_));
  }

  // Flushing also makes a stream that has failed ready for more.
  void Finish() {
    Or(false, [&] { return Collect(), true; });
    const Format before = format_;
    format_.offset = static_cast<double>(samples_) / rate_;
    joiner_ = {};
    results_.push_back(ResultText(*Get<const DoppioResult>(doppio_stream_flush, stream_.get()), before));
  }

  const char* Front() {
    if (results_.empty()) Collect();
    return results_.empty() ? "" : results_.front().c_str();
  }

  void Pop() {
    if (!results_.empty()) results_.pop_front();
  }

 private:
  std::shared_ptr<Batch> batch_;
  int32_t rate_;
  Owned<DoppioStream> stream_;
  SampleJoiner joiner_;
  Format format_{.words = true};
  int64_t samples_ = 0;
  int64_t samples_decoded_ = 0;
  std::deque<std::string> results_;
};

}  // namespace doppio::api::vosk

struct VoskBatchModel {
  std::shared_ptr<doppio::api::vosk::Batch> batch;
};

struct VoskBatchRecognizer : doppio::api::vosk::BatchRecognizer {
  using BatchRecognizer::BatchRecognizer;
};

namespace doppio::api::vosk {
namespace {

std::atomic<bool> wants_gpu = false;

// Returns whether it succeeded.
template <typename Action>
bool Locked(VoskBatchRecognizer* recognizer, Action action) {
  return Or(false, [&] {
    const std::lock_guard lock(At(recognizer).mutex());
    action();
    return true;
  });
}

}  // namespace

extern "C" {

void vosk_gpu_init() { wants_gpu = true; }
void vosk_gpu_thread_init() {}

VoskBatchModel* vosk_batch_model_new(const char* folder) {
  DoppioOptions options = OptionsFor(0);
  options.gpu = wants_gpu ? 1 : 0;
  return Or<VoskBatchModel*>(nullptr, [&] {
    auto batch = std::make_shared<Batch>();
    batch->model = Get<DoppioModel>(doppio_model_open, folder, &options);
    return new VoskBatchModel{std::move(batch)};
  });
}

void vosk_batch_model_free(VoskBatchModel* model) { delete model; }

void vosk_batch_model_wait(VoskBatchModel* model) {
  Or(false, [&] {
    const std::lock_guard lock(At(model).batch->mutex);
    model->batch->Advance();
    return true;
  });
}

VoskBatchRecognizer* vosk_batch_recognizer_new(VoskBatchModel* model, float rate) {
  return Or<VoskBatchRecognizer*>(nullptr, [&] { return new VoskBatchRecognizer(At(model).batch, rate); });
}

void vosk_batch_recognizer_free(VoskBatchRecognizer* recognizer) { delete recognizer; }

void vosk_batch_recognizer_accept_waveform(VoskBatchRecognizer* recognizer, const char* bytes, int count) {
  Locked(recognizer, [&] { recognizer->Accept(SpanOf(bytes, count)); });
}

void vosk_batch_recognizer_set_nlsml(VoskBatchRecognizer* recognizer, int on) {
  Locked(recognizer, [&] { recognizer->SetNlsml(on != 0); });
}

void vosk_batch_recognizer_finish_stream(VoskBatchRecognizer* recognizer) {
  Locked(recognizer, [&] { recognizer->Finish(); });
}

const char* vosk_batch_recognizer_front_result(VoskBatchRecognizer* recognizer) {
  const char* text = nullptr;
  Locked(recognizer, [&] { text = recognizer->Front(); });
  return text;
}

void vosk_batch_recognizer_pop(VoskBatchRecognizer* recognizer) {
  Locked(recognizer, [&] { recognizer->Pop(); });
}

// Programs wait until this is 0, so it does the work.
int vosk_batch_recognizer_get_pending_chunks(VoskBatchRecognizer* recognizer) {
  return Locked(recognizer, [&] { recognizer->Collect(); }) ? 0 : -1;
}

}  // extern "C"
}  // namespace doppio::api::vosk
