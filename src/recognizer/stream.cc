#include "recognizer/stream.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/threads.h"
#include "cudamatrix/device.h"
#include "recognizer/engine/session.h"

namespace doppio::recognizer {

struct Stream::State {
  void Begin(Adaptation adaptation) {
    session.emplace(model.engine(), model.graph(),
                    SessionOptions{.sentence = {.alternatives = options.alternatives, .rescore = !model.has_grammar()},
                                   .adaptation = std::move(adaptation)});
  }

  Model model;
  StreamOptions options;
  std::optional<Session> session;
};

Stream::Stream(Model model, StreamOptions options) : state_(new State{std::move(model), options}) {
  const Engine& engine = state_->model.engine();
  const ContextScope scope(engine.context);
  if (options.sample_rate < 0) Fail(ErrorKind::kBadSetting, "the sample rate is {}", options.sample_rate);
  if (options.alternatives < 0) Fail(ErrorKind::kBadSetting, "`alternatives` is {}", options.alternatives);
  if (!engine.front_end.takes_audio())
    Fail(ErrorKind::kUnsupported, "the model was trained on features of an unknown kind, so it cannot take audio");
  if (!engine.chunks)
    Fail(ErrorKind::kUnsupported, "the model cannot follow live audio, since {}; it can transcribe files",
         engine.needs_whole);
  if (options.sample_rate == 0) state_->options.sample_rate = state_->model.sample_rate();
  state_->Begin({});
}

Stream::Stream(Stream&& other) noexcept = default;
Stream& Stream::operator=(Stream&& other) noexcept = default;
Stream::~Stream() = default;

void Stream::Accept(std::span<const float> samples) {
  constexpr size_t kMostAtOnce = 1 << 16;
  Stream* const self = this;
  for (size_t first = 0; first < samples.size(); first += kMostAtOnce) {
    Queue(samples.subspan(first, std::min(kMostAtOnce, samples.size() - first)));
    Advance({&self, 1});
  }
}

void Stream::Queue(std::span<const float> samples) {
  const ContextScope scope(state_->model.engine().context);
  if (!std::all_of(samples.begin(), samples.end(), [](float sample) { return std::abs(sample) < 1e11F; })) {
    Fail("the audio has samples that are NaN or far beyond full scale");  // Before they can spoil the stream.
  }
  state_->session->Accept(samples, state_->options.sample_rate);
}

void Stream::Advance(std::span<Stream* const> streams) {
  std::map<const Engine*, std::vector<Session*>> by_engine;
  for (Stream* stream : streams) by_engine[&stream->state_->model.engine()].push_back(&*stream->state_->session);
  for (auto& [engine, list] : by_engine) {
    const ContextScope scope(engine->context);
    const std::span<Session*> sessions = list;
    std::sort(sessions.begin(), sessions.end());
    if (std::adjacent_find(sessions.begin(), sessions.end()) != sessions.end())
      Fail(ErrorKind::kBadSetting, "a stream is in the batch twice");
    ParallelFor(std::ssize(sessions), ActiveGpu() != nullptr ? std::ssize(sessions) : 1,
                [&](int, int64_t begin, int64_t end) { Session::Advance(sessions.subspan(begin, end - begin)); });
  }
}

std::vector<Result> Stream::TakeSentences() { return state_->session->TakeSentences(); }

Hypothesis Stream::Partial() const {
  const ContextScope scope(state_->model.engine().context);
  return state_->session->Partial();
}

Result Stream::Flush() {
  const ContextScope scope(state_->model.engine().context);
  Session* const session = &*state_->session;
  std::vector<Result> sentences;
  try {
    session->End();
    Session::Advance({&session, 1});
    sentences = session->TakeSentences();
  } catch (const Error&) {
    state_->Begin({});
    throw;
  }
  state_->Begin(session->adaptation());
  return JoinSentences(sentences, state_->options.alternatives);
}

}  // namespace doppio::recognizer
