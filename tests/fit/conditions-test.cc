// What training does to audio, and what the model then withstands.

#include "fit/data/conditions.h"
#include "base/text.h"
#include "support/data.h"
#include "support/expect.h"
#include "support/tones.h"

namespace doppio::testing {
namespace {

// A mask over a band would hide all of a tone.
TEST(FitConditions, AModelTakesQuietPaddedAndSpeechlessAudio) {
  const Workspace work;
  WriteToneCorpus(work, "train", 60, 1);
  work.Run(kFitTones + "--num-epochs=40 --mask-bins=0 train model");
  Vector quiet = SpeakTones("cab be dec", 8000, 7).samples;
  Vector padded(16000);
  work.Write("silence.wav", WavBytes(padded, 8000));
  padded.insert(padded.begin() + 8000, quiet.begin(), quiet.end());
  for (float& sample : quiet) sample = std::round(sample / 31.6F);
  work.Write("quiet.wav", WavBytes(quiet, 8000));
  work.Write("padded.wav", WavBytes(padded, 8000));
  EXPECT_EQ(work.Run("nnet3-transcribe model quiet.wav padded.wav silence.wav").out,
            "quiet.wav cab be dec\npadded.wav cab be dec\nsilence.wav\n");
}

TEST(FitConditions, NoisesAndRoomsComeFromFolders) {
  const Workspace work;
  WriteToneCorpus(work, "train", 20, 1);
  work.Run("mkdir -p noises/street rooms empty");
  work.Write("noises/street/hum.wav", WavBytes(SpeechLikeSamples(9000, 2), 16000));
  work.Write("noises/README.txt", "Not audio.");
  Vector room(800);
  room[10] = 20000;
  room[500] = 5000;
  work.Write("rooms/hall.wav", WavBytes(room, 8000));
  fit::AugmentOptions options{.noise = work.Path("noises"), .noise_probability = 1, .rooms = work.Path("rooms")};
  options.room = 1;
  fit::Losses losses({}, 0);
  const fit::Conditions conditions(options, 8000, losses, false);
  int real_rooms = 0;
  for (int draw = 0; draw < 40; ++draw) {
    audio::Wave wave{8000, Matrix(1, 4000, SpeechLikeSamples(4000, 1))};
    const std::string done = Join(conditions.Apply({.random = RandomStream(draw)}, wave), ", ");
    EXPECT_THAT(done, Mentions("room", "hum"));
    real_rooms += done.find("hall") != std::string::npos ? 1 : 0;
  }
  EXPECT_NEAR(real_rooms, 20, 10);
  work.Run(kFitTones + "--num-epochs=2 --noise=noises --rooms=rooms train model");
  EXPECT_THAT(work.Try(kFitTones + "--rooms=empty train other").Errors(), ::testing::ElementsAre(Mentions("empty")));
}

}  // namespace
}  // namespace doppio::testing
