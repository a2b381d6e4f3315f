#include "native/streams.h"

#include <set>

#include "native/calls.h"
#include "recognizer/engine/engine.h"

namespace doppio::python {
namespace {

template <typename Body>
auto InTurn(SharedStream& shared, Body body) {
  return Released(shared.context, [&] {
    const std::lock_guard lock(shared.mutex);
    return body(shared.Open());
  });
}

void QueueSamples(SharedStream& shared, const ArrayIn<float, 2>& samples, bool advance) {
  InTurn(shared, [&](recognizer::Stream& stream) {
    const int32_t channels = CheckedExtent(samples.shape(1));
    if (shared.channels > 0 && shared.channels != channels)
      Fail("the samples have {} channels, and the stream's first ones had {}", channels, shared.channels);
    shared.channels = channels;
    audio::Wave block =
        audio::Deinterleave({samples.data(), samples.data() + samples.size()}, stream.options().sample_rate, channels);
    shared.mixer.Follow(block);
    advance ? stream.Accept(block.samples.values()) : stream.Queue(block.samples.values());
  });
}

std::vector<ResultTuple> Take(SharedStream& shared) {
  return InTurn(shared, [](recognizer::Stream& stream) {
    std::vector<ResultTuple> sentences;
    for (const recognizer::Result& sentence : stream.TakeSentences()) sentences.push_back(ToTuple(sentence));
    return sentences;
  });
}

void AdvanceAll(const std::vector<SharedStream*>& list) {
  const std::set<SharedStream*> ordered(list.begin(), list.end());  // So that two batches cannot wait for each other.
  Released(MakeContext(), [&] {
    std::vector<std::unique_lock<std::mutex>> locks;
    std::vector<recognizer::Stream*> streams;
    for (SharedStream* shared : ordered) {
      locks.emplace_back(shared->mutex);
      if (shared->stream) streams.push_back(&*shared->stream);
    }
    recognizer::Stream::Advance(streams);
  });
}

void Close(SharedStream& shared) {
  Released(shared.context, [&] {
    const std::lock_guard lock(shared.mutex);
    shared.stream.reset();
  });
}

}  // namespace

SharedStream::SharedStream(const recognizer::Model& model, recognizer::StreamOptions options)
    : context(model.engine().context), stream(std::in_place, model, std::move(options)) {}

recognizer::Stream& SharedStream::Open() {
  if (!stream) Fail(ErrorKind::kBadSetting, "the stream is closed");
  return *stream;
}

void DefineStreams(nb::module_& module) {
  using namespace nb::literals;
  using recognizer::Stream;
  const nb::class_<recognizer::SpeakerModel> opaque(module, "SpeakerModel");
  module.def(
      "open_speaker_model",
      [](const std::filesystem::path& folder) {
        return Released(MakeContext(), [&] { return recognizer::SpeakerModel(folder); });
      },
      "folder"_a);
  nb::class_<SharedStream>(module, "Stream")
      .def("queue", QueueSamples, "samples"_a, "advance"_a)
      .def("take", Take)
      .def("partial",
           [](SharedStream& self) { return InTurn(self, [](Stream& s) { return ToTuples(s.Untaken().words); }); })
      .def("at_endpoint", [](SharedStream& self) { return InTurn(self, [](Stream& s) { return s.IsAtEndpoint(); }); })
      .def("cut", [](SharedStream& self) { return InTurn(self, [](Stream& s) { return ToTuple(s.Cut()); }); })
      .def("flush", [](SharedStream& self) { return InTurn(self, [](Stream& s) { return ToTuple(s.Flush()); }); })
      .def("close", Close);
  module.def("advance", AdvanceAll, "streams"_a);
}

}  // namespace doppio::python
