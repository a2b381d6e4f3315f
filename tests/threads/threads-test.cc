// Each part that shares data between threads, worked hard on a small input. "make test-threads" runs these under
// ThreadSanitizer.

#include <thread>

#include "audio/noise/noise-mixer.h"
#include "support/data.h"
#include "support/expect.h"
#include "support/tones.h"

namespace doppio::testing {
namespace {

class Threads : public ::testing::Test {
 protected:
  // Returns the rspecifier. Some files need resampling, and one comes from a command.
  std::string WriteNoises(int32_t samples = 6000) const {
    std::string script;
    for (int i = 0; i < 6; ++i) {
      const std::string wav = WavBytes(SpeechLikeSamples(samples, i), i % 2 == 0 ? 8000 : 11025);
      const std::string path = work_.Write(fmt::format("{}.wav", i), wav);
      script += i == 0 ? fmt::format("n0 cat {} |\n", path) : fmt::format("n{} {}\n", i, path);
    }
    return "scp:" + work_.Write("noise.scp", script);
  }

  Workspace work_;
};

TEST_F(Threads, ABackgroundReaderEndsIsAbandonedOrFails) {
  std::map<std::string, Matrix> table;
  for (int i = 100; i < 300; ++i) table[std::to_string(i)] = GaussianMatrix(3, 4, i);
  WriteTable(fmt::format("ark,scp:{},{}", work_.Path("ark"), work_.Path("scp")), table);
  for (const std::string& rspecifier : {"ark,bg:" + work_.Path("ark"), "scp,bg:" + work_.Path("scp"),
                                        fmt::format("ark,bg:cat {} |", work_.Path("ark"))}) {
    EXPECT_TRUE(ReadTable<Matrix>(rspecifier) == table) << rspecifier;
    for (int taken = 0; taken < 10; ++taken) {
      io::TableReader<Matrix> reader(rspecifier);
      io::TableEntry<Matrix> entry;
      for (int i = 0; i < taken; ++i) ASSERT_TRUE(reader.Next(entry));
      if (taken % 2 == 0) reader.Close();
    }
  }
  const std::string cut = work_.Write("cut", work_.Read("ark").substr(0, 5000));
  EXPECT_THAT(ErrorOf([&] { ReadTable<Matrix>("ark,bg:" + cut); }), Mentions("truncated"));
}

TEST_F(Threads, TheNoiseCacheGivesTheSameMixesWhateverFitsInIt) {
  const std::string noises = WriteNoises();
  const auto mix = [&](float cache_mb, int count) {
    audio::NoiseBank bank({.cache_mb = cache_mb}, noises, {});
    audio::NoiseMixer mixer({.probability = 1}, bank);
    std::vector<Matrix> mixes(96);
    std::vector<std::thread> threads;
    threads.reserve(count);
    for (int first = 0; first < count; ++first) {
      threads.emplace_back([&, first] {
        for (int i = first; i < std::ssize(mixes); i += count) {
          audio::Wave speech{i % 3 == 0 ? 16000 : 8000, Matrix(1, 500, 100)};
          mixer.Mix(RandomStream(i), speech);
          mixes[i] = speech.samples;
        }
      });
    }
    for (std::thread& thread : threads) thread.join();
    return mixes;
  };
  const std::vector<Matrix> expected = mix(1, 1);
  EXPECT_FALSE(expected[0] == Matrix(1, 500, 100));
  for (const float cache_mb : {0.0F, 0.04F, 1.0F}) EXPECT_TRUE(mix(cache_mb, 4) == expected) << cache_mb;
}

TEST_F(Threads, TheNoisePoolTurnsBetweenTheirBatches) {
  std::map<std::string, audio::Wave> speech;
  for (int i = 100; i < 170; ++i) speech[std::to_string(i)] = {8000, Matrix(1, 500, SpeechLikeSamples(500, i))};
  WriteTable("ark:" + work_.Path("speech"), speech);
  const std::string command = "wav-add-noise --access=pool --cache-mb=1 " + WriteNoises(120000) + " ark:speech ark:- ";
  const auto mix = [&](int count) { return work_.Run(fmt::format("OMP_NUM_THREADS={} {}", count, command)).out; };
  EXPECT_TRUE(mix(4) == mix(1));
}

TEST_F(Threads, LoadersFeedTrainingAndSearchesRunSideBySide) {
  WriteToneCorpus(work_, "train", 40, 1);
  WriteToneCorpus(work_, "test", 12, 2);
  // Five threads are the fewest that get two loaders.
  work_.Run(kFitTones + "--run-commands --num-threads=5 --num-epochs=2 --realign-at=0.5 --noise=" + WriteNoises() +
            " train model");
  const auto transcribe = [&](int count) {
    return work_.Run(fmt::format("nnet3-transcribe --num-threads={} model test", count)).out;
  };
  const std::string words = transcribe(1);
  EXPECT_EQ(std::count(words.begin(), words.end(), '\n'), 12);
  EXPECT_EQ(transcribe(3), words);

  const auto decode = [&](int count) {
    return work_
        .Run(fmt::format("nnet3-latgen-faster-parallel --num-threads={} --allow-partial --lattice-beam=2 "
                         "--frame-subsampling-factor=3 model/final.mdl model/graph/HCLG.fst ark:feats ark:-",
                         count))
        .out;
  };
  work_.Run("compute-fbank-feats --config=model/features.conf scp:test/wav.scp ark:feats");
  EXPECT_TRUE(decode(3) == decode(1));
}

}  // namespace
}  // namespace doppio::testing
