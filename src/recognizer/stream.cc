#include "recognizer/stream.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/threads.h"
#include "cudamatrix/device.h"
#include "recognizer/engine/session.h"
#include "recognizer/engine/voice.h"

namespace doppio::recognizer {
namespace {

void CheckOptions(const StreamOptions& options) {
  constexpr int32_t kLowestRate = 1000;
  constexpr int32_t kHighestRate = 768'000;
  if (options.sample_rate < kLowestRate || options.sample_rate > kHighestRate) {
    Fail(ErrorKind::kBadSetting, "the sample rate is {}, but must be from {} to {} Hz", options.sample_rate,
         kLowestRate, kHighestRate);
  }
  if (options.alternatives < 0 || options.alternatives > 1000)
    Fail(ErrorKind::kBadSetting, "`alternatives` is {}, but must be from 0 to 1000", options.alternatives);
  const auto [scale, before, after, longest] = options.endpoints;
  for (const float value : {scale, before, after, longest}) {
    if (!(value >= 0)) Fail(ErrorKind::kBadSetting, "a setting for endpoints is {}, but must be 0 or more", value);
  }
}

}  // namespace

struct Stream::State {
  void Begin(Adaptation adaptation) {
    session.emplace(model.engine(), model.graph(),
                    SessionOptions{.sentence = {.alternatives = options.alternatives, .rescore = !model.has_grammar()},
                                   .endpoints = options.endpoints,
                                   .adaptation = std::move(adaptation)});
    samples = 0;
    voice.reset();
    FollowVoice();
  }

  void FollowVoice() {
    if (!options.speakers) return voice.reset();
    if (voice && voice->parts() == options.speakers->parts().get()) return;
    voice.emplace(options.speakers->parts(), options.sample_rate, static_cast<double>(samples) / options.sample_rate);
  }

  Result TakeAll() {
    Result result = JoinSentences(session->TakeSentences(), options.alternatives);
    if (voice) voice->Describe(result);
    return result;
  }

  Model model;
  StreamOptions options;
  std::optional<Session> session;
  std::optional<Voice> voice;
  int64_t samples = 0;
};

Stream::Stream(Model model, StreamOptions options) : state_(new State{std::move(model), std::move(options)}) {
  const Engine& engine = state_->model.engine();
  const ContextScope scope(engine.context);
  if (!engine.front_end.takes_audio())
    Fail(ErrorKind::kUnsupported, "the model was trained on features of an unknown kind, so it cannot take audio");
  if (!engine.chunks)
    Fail(ErrorKind::kUnsupported, "the model cannot follow live audio, since {}; it can transcribe files",
         engine.needs_whole);
  if (state_->options.sample_rate == 0) state_->options.sample_rate = state_->model.sample_rate();
  CheckOptions(state_->options);
  state_->Begin({});
}

Stream::Stream(Stream&& other) noexcept = default;
Stream& Stream::operator=(Stream&& other) noexcept = default;
Stream::~Stream() = default;

const StreamOptions& Stream::options() const { return state_->options; }

void Stream::Change(StreamOptions options) {
  const ContextScope scope(state_->model.engine().context);
  if (options.sample_rate == 0) options.sample_rate = state_->model.sample_rate();
  if (options.sample_rate != state_->options.sample_rate)
    Fail(ErrorKind::kBadSetting, "the sample rate of a stream cannot change");
  CheckOptions(options);
  state_->options = std::move(options);
  state_->session->Change(state_->options.alternatives, state_->options.endpoints);
  state_->FollowVoice();
}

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
  if (!std::all_of(samples.begin(), samples.end(), [](float sample) { return std::abs(sample) < kLargestSample; })) {
    Fail("the audio has samples that are NaN or far beyond full scale");  // Before they can spoil the stream.
  }
  state_->session->Accept(samples, state_->options.sample_rate);
  state_->samples += std::ssize(samples);
  if (!state_->voice) return;
  state_->voice->ForgetBefore(state_->session->FirstUntakenSecond());
  state_->voice->Accept(samples);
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

std::vector<Result> Stream::TakeSentences(size_t most) {
  std::vector<Result> sentences = state_->session->TakeSentences(most);
  for (Result& sentence : sentences) {
    if (state_->voice) state_->voice->Describe(sentence);
  }
  return sentences;
}

Hypothesis Stream::Partial() const {
  const ContextScope scope(state_->model.engine().context);
  return state_->session->Partial();
}

Hypothesis Stream::Untaken() const {
  Hypothesis all = JoinSentences(state_->session->sentences());
  const Hypothesis last = Partial();
  all.words.insert(all.words.end(), last.words.begin(), last.words.end());
  return all;
}

bool Stream::IsAtEndpoint() const { return state_->session->IsDue(); }

Result Stream::Cut() {
  const ContextScope scope(state_->model.engine().context);
  Session* const session = &*state_->session;
  Session::Advance({&session, 1});
  session->Cut();
  return state_->TakeAll();
}

Result Stream::Flush() {
  const ContextScope scope(state_->model.engine().context);
  Session* const session = &*state_->session;
  Result result;
  try {
    session->End();
    if (state_->voice) state_->voice->End();
    Session::Advance({&session, 1});
    result = state_->TakeAll();
  } catch (const Error&) {
    state_->Begin({});
    throw;
  }
  state_->Begin(session->adaptation());
  return result;
}

}  // namespace doppio::recognizer
