// Streams in batches, on several threads.

#include "recognizer/stream.h"
#include "support/expect.h"
#include "support/published.h"
#include "support/tones.h"

namespace doppio::testing {
namespace {

using recognizer::Stream;

// To the last bit.
std::string Describe(const std::vector<recognizer::Result>& sentences) {
  std::string text;
  for (const recognizer::Result& sentence : sentences) {
    for (const recognizer::Word& word : sentence.words)
      text += fmt::format("{} {} {} {} ", word.text, word.begin, word.end, word.confidence);
    text += fmt::format("{}\n", sentence.cost);
  }
  return text;
}

std::vector<recognizer::Result> Finish(Stream& stream) {
  std::vector<recognizer::Result> sentences = stream.TakeSentences();
  sentences.push_back(stream.Flush());
  return sentences;
}

TEST(Streams, DependNeitherOnPiecesNorOnTheirBatch) {
  constexpr int32_t kRate = 11025;
  const Workspace work;
  WriteVoskModel(work);
  WriteLookAheadModel(work, "ngram", "ngram");
  const recognizer::Model alone(work.Path("ngram"), {}, {.threads = 1});
  const recognizer::Model shared(work.Path("ngram"), {}, {.threads = 3});
  std::vector<Vector> calls;
  std::vector<Stream> streams;
  for (const char* sentence : {"be", "cab dec", "ace bad be be", "dec", "bad bad", "cab", "ace be cab"}) {
    Vector& call = calls.emplace_back(SpeakTones(sentence, kRate, 1).samples);
    while (call.size() < size_t{5} * kRate) call.push_back(call[call.size() % 2000]);
    for (const float sample : SpeakTones("dec ace", kRate, 2).samples) call.push_back(sample);
    streams.emplace_back(shared, recognizer::StreamOptions{kRate});
  }
  std::vector<Stream*> batch;
  batch.reserve(streams.size());
  for (Stream& stream : streams) batch.push_back(&stream);
  for (size_t round = 0; round < 120; ++round) {
    for (size_t i = 0; i < calls.size(); ++i) {
      const size_t piece = 701 + 613 * i;
      const size_t begin = std::min(round * piece, calls[i].size());
      streams[i].Queue(std::span(calls[i]).subspan(begin, std::min(piece, calls[i].size() - begin)));
    }
    Stream::Advance(batch);
  }
  for (size_t i = 0; i < calls.size(); ++i) {
    Stream whole(alone, {kRate});
    whole.Accept(calls[i]);
    const std::vector<recognizer::Result> expected = Finish(whole);
    EXPECT_EQ(Describe(Finish(streams[i])), Describe(expected));
    ASSERT_EQ(expected.size(), 2);
    EXPECT_EQ(expected[1].Text(), "dec ace");
    EXPECT_NEAR(expected[1].words[0].begin, 5.2, 0.12);
  }
  EXPECT_THAT(ErrorOf([&] { streams[0].Accept(Vector(5, std::nanf(""))); }), Mentions("NaN"));
  streams[0].Accept(calls[1]);
  EXPECT_EQ(streams[0].Flush().Text(), "cab dec dec ace");
}

}  // namespace
}  // namespace doppio::testing
