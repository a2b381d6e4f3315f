// Audio and features in pieces, against the same made whole.

#include "audio/audio-source.h"
#include "audio/resample.h"
#include "feat/feature-stream.h"
#include "feat/frame-queue.h"
#include "support/data.h"
#include "support/expect.h"

namespace doppio::testing {
namespace {

TEST(FeatureStream, GivesTheFramesOfTheWholeUtterance) {
  for (const bool snip : {true, false}) {
    for (const int32_t length : {90, 401, 20000}) {
      for (const size_t piece : {1, 333, 9000}) {
        feat::FeatureSettings settings{.options = feat::FeatureOptions(feat::FeatureType::kMfcc)};
        settings.options->frame.snip_edges = snip;
        const feat::FrontEnd front_end(settings);
        Vector samples = SpeechLikeSamples(length, 1);
        feat::FeatureStream stream(front_end);
        feat::FrameQueue frames;
        for (size_t at = 0; at < samples.size(); at += piece)
          frames.Append(stream.Accept(std::span(samples).subspan(at, std::min(piece, samples.size() - at))));
        frames.Append(stream.Flush());
        EXPECT_EQ(frames.Rows(0, static_cast<int32_t>(frames.end())), front_end.Extract(samples))
            << snip << " " << length << " " << piece;
      }
    }
  }
}

TEST(Resampler, GivesTheSamplesOfTheWholeRecording) {
  const Vector samples = SpeechLikeSamples(30000, 1);
  for (const int32_t rate : {8000, 16000, 44100}) {
    audio::Resampler resampler(rate, 16000);
    Vector ours;
    for (size_t at = 0; at <= samples.size(); at += 1000) {
      const Vector more =
          at < samples.size() ? resampler.Accept(std::span(samples).subspan(at, 1000)) : resampler.Flush();
      ours.insert(ours.end(), more.begin(), more.end());
    }
    EXPECT_LT(RelativeError(ours, audio::Resample(samples, rate, 16000)), 1e-6) << rate;
  }
}

TEST(AudioSource, GivesTheBlocksOfAFileAndWhatIsMissing) {
  const Matrix samples(2, 20000, SpeechLikeSamples(40000, 1));
  const std::string file = WavBytes(samples, 8000);
  ByteReader bytes(OpenString(file.substr(0, file.size() - 400)), "a.wav");
  const auto source = audio::OpenAudio(bytes);
  Vector second;
  audio::Wave block = source->Next();
  for (; block.length() > 0; block = source->Next())
    second.insert(second.end(), block.samples.Row(1).begin(), block.samples.Row(1).end());
  EXPECT_EQ(RelativeError(second, samples.Row(1).first(19900)), 0);
  EXPECT_EQ(block.missing_samples, 100);
}

}  // namespace
}  // namespace doppio::testing
