#include "data/data-dir.h"

#include <numeric>

#include "data/utterance-reader.h"
#include "support/data.h"
#include "support/expect.h"
#include "support/workspace.h"

namespace doppio::testing {
namespace {

using ::testing::ElementsAre;

TEST(DataDir, ReadsFilesHoweverTheyWereSaved) {
  const Workspace work;
  work.Write("wav.scp",
             "\xEF\xBB\xBF"
             "b\tmy audio/b.wav \r\n\r\na sox a.sph -t wav - |\r\nc c.wav");
  work.Write("text",
             "\xEF\xBB\xBF"
             "a  naïve\t日本 \rb\r");
  work.Write("utt2spk", "\nb ann\n");
  const data::DataDir dir = data::ReadDataDir(work.Path(""));
  ASSERT_EQ(dir.utterances.size(), 3);
  EXPECT_TRUE(dir.faults.empty());
  EXPECT_EQ(dir.utterances[0].audio.file, "sox a.sph -t wav - |");
  EXPECT_THAT(*dir.utterances[0].words, ElementsAre("naïve", "日本"));
  EXPECT_EQ(dir.utterances[0].speaker, "a");
  EXPECT_EQ(dir.utterances[1].audio.file, "my audio/b.wav");
  EXPECT_EQ(dir.utterances[1].speaker, "ann");
  EXPECT_TRUE(dir.utterances[1].words.value().empty());
  EXPECT_FALSE(dir.utterances[2].words);
}

TEST(DataDir, NamesWhatIsAmbiguous) {
  const Workspace work;
  const auto error = [&] { return ErrorOf([&] { data::ReadDataDir(work.Path("")); }); };
  EXPECT_THAT(error(), Mentions("neither wav.scp nor feats.scp"));
  work.Write("wav.scp", "\n");
  EXPECT_THAT(error(), Mentions("empty"));
  work.Write("wav.scp", "a a.wav\nb\n");
  EXPECT_THAT(error(), Mentions("wav.scp:2", "'b'", "nothing follows"));
  work.Write("wav.scp", "a a.wav\n");
  work.Write("text", "a one\n\na two\n");
  EXPECT_THAT(error(), Mentions("text:3", "'a'", "repeated from", "text:1"));
  work.Write("text", "a caf\xE9 noir\n");
  EXPECT_THAT(error(), Mentions("text:1", "0xE9", "caf", "not UTF-8"));
  work.Write("text", "a one\u00A0two\n");
  EXPECT_THAT(data::ReadDataDir(work.Path("")).utterances.at(0).words.value(), ::testing::ElementsAre("one", "two"));
  work.Write("utt2spk", "a two names\n");
  EXPECT_EQ(data::InspectDataDir(work.Path("")).faults.size(), 1);
}

TEST(DataDir, SkipsBadSegmentsOnceEach) {
  const Workspace work;
  work.Write("wav.scp", "r r.wav\n");
  work.Write("segments", "good r 0.5 -1\nreversed r 2 1\ncomma r 0,5 1,5\nlost q 0 1\nshort r 1\n");
  work.Write("text", "good a\nreversed b\nstray c\n");
  const data::DataDir dir = data::ReadDataDir(work.Path(""));
  ASSERT_EQ(dir.utterances.size(), 1);
  std::vector<std::string> faults;
  for (const data::DataFault& fault : dir.faults) faults.push_back(fault.key + ": " + fault.cause);
  EXPECT_THAT(faults, ElementsAre(Mentions("reversed"), Mentions("comma", "0,5"), Mentions("short", "an end"),
                                  Mentions("lost", "'q'"), Mentions("stray", "not in segments")));
}

TEST(UtteranceReader, CutsTheSameSegmentFromAFileAndFromAPipe) {
  const Workspace work;
  Matrix samples(2, 8000);
  std::iota(samples.values().begin(), samples.values().end(), 0.0F);
  const std::string path = work.Write("r.wav", WavBytes(samples, 8000));
  for (const std::string& file : {path, "cat " + path + " |"}) {
    data::UtteranceReader reader;
    const auto cut = [&](audio::Segment segment) {
      return reader.ReadAudio({"u", "u", {"r", file, "wav.scp:1"}, segment});
    };
    const audio::Wave middle = cut({0.25, 0.5});
    ASSERT_EQ(middle.length(), 2000);
    EXPECT_EQ(middle.samples(0, 0), 2000);
    EXPECT_EQ(middle.samples(1, 1999), 8000 + 3999);
    const audio::Wave right = cut({0.25, 0.5, 1});
    ASSERT_EQ(right.channels(), 1);
    EXPECT_EQ(right.samples(0, 0), 8000 + 2000);
    EXPECT_THAT(ErrorOf([&] { cut({0.25, 0.5, 2}); }), Mentions("channel 2", "has 2"));
    EXPECT_EQ(cut({0.5, -1}).length(), 4000);
    EXPECT_EQ(cut({0.5, 1.3}).length(), 4000);
    EXPECT_THAT(ErrorOf([&] { cut({0.5, 1.6}); }), Mentions("past the end", "at 1 s"));
  }
}

}  // namespace
}  // namespace doppio::testing
