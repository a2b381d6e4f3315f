// The forms of corpus other than data directories. No audio is opened, so the recordings here are empty files.

#include "data/corpus-layouts.h"

#include <filesystem>

#include "base/text.h"
#include "support/expect.h"
#include "support/workspace.h"

namespace doppio::testing {
namespace {

using ::testing::ElementsAre;

class CorpusLayouts : public ::testing::Test {
 protected:
  data::DataDir Read(const std::string& name) const { return data::ReadCorpus(work_.Path(name)); }

  // "id|speaker|file|times|words" of each utterance.
  static std::vector<std::string> Lines(const data::DataDir& dir) {
    std::vector<std::string> lines;
    for (const data::Utterance& each : dir.utterances) {
      lines.push_back(fmt::format("{}|{}|{}|{}|{}", each.id, each.speaker,
                                  std::filesystem::path(each.audio.file).filename().string(),
                                  each.segment ? fmt::format("{:g}-{:g}", each.segment->begin, each.segment->end) : "",
                                  each.words ? each.words->text() : "none"));
    }
    return lines;
  }

  Workspace work_;
};

TEST_F(CorpusLayouts, LibriSpeechThroughLinks) {
  work_.Run(
      "mkdir -p all/19/198 all/26/495 some; touch all/19/198/19-198-000{0,1}.flac all/26/495/26-495-0000.flac "
      "all/README.TXT");
  work_.Write("all/19/198/19-198.trans.txt", "19-198-0001 B C\n19-198-0000 A\n19-198-0002 GONE\n");
  work_.Write("all/26/495/26-495.trans.txt", "26-495-0000 D\n");
  work_.Run("ln -s ../all/19 some/19; ln -s ../all/19 some/again; ln -s . some/loop; ln -s nowhere some/broken");
  EXPECT_EQ(Read("all").utterances.size(), 3);
  const data::DataDir some = Read("some");
  EXPECT_THAT(Lines(some), ElementsAre("19-198-0000|19|19-198-0000.flac||A", "19-198-0001|19|19-198-0001.flac||B C"));
  ASSERT_EQ(some.faults.size(), 1);
  EXPECT_THAT(some.faults[0].ToString(), Mentions("19-198.trans.txt:3", "19-198-0002", "no audio"));

  work_.Write("all/26/495/26-495.trans.txt", "26-495-0000 D\n26-495-0000 E\n");
  EXPECT_THAT(ErrorOf([&] { Read("all"); }), Mentions("trans.txt:2", "other words", "trans.txt:1"));
}

TEST_F(CorpusLayouts, RecordingsWithTranscriptsHoweverTheyAreNamedAndSaved) {
  work_.Run(
      "mkdir -p c/anna 'c/b ob'; cd c; touch top.WAV anna/{1.mp3,1.flac,2.v2.ogg,._1.flac,bare.wav,x.jpg} 'b ob/a "
      "b.wav' 'b ob/a_b.wav'");
  work_.Write("c/top.TXT", "");
  work_.Write("c/anna/1.txt", "\xEF\xBB\xBFtwo\r\nlines\xC2\xA0here");
  work_.Write("c/anna/2.v2.lab", "lab\n");
  work_.Write("c/anna/notes.txt", "\xFF not a transcript");
  work_.Write("c/b ob/a b.txt", "first");
  work_.Write("c/b ob/a_b.txt", "second");
  EXPECT_THAT(Lines(Read("c/")), ElementsAre("anna-1|anna|1.flac||two lines here", "anna-2.v2|anna|2.v2.ogg||lab",
                                             "anna-bare|anna|bare.wav||none", "b_ob-a_b|b_ob|a b.wav||first",
                                             "b_ob-a_b~2|b_ob|a_b.wav||second", "top|top|top.WAV||"));
  work_.Write("c/anna/1.txt", "fine\ncaf\xE9\n");
  EXPECT_THAT(ErrorOf([&] { Read("c"); }), Mentions("anna/1.txt:2", "not UTF-8"));
}

TEST_F(CorpusLayouts, SubtitlesCutRecordings) {
  work_.Run("mkdir c; touch c/a.mp4 c/b.wav c/b.txt");
  work_.Write("c/a.srt",
              "1\r\n00:00:01,500 --> 00:00:03,000 X1:5\r\n{\\an8}<i>Tom &amp;</i>\r\n<font color=\"red\">Jerry</font> "
              "<unk>\r\n\r\n"
              "2\r\n00:00:04,000 --> 00:00:05,000\r\nunspaced\r\n3\r\n01:00:00,000 --> 01:00:02,250\r\n1984\r\n\r\n"
              "4\r\n00:00:09,000 --> 00:00:08,000\r\nbackwards\r\n");
  work_.Write("c/b.vtt",
              "WEBVTT\n\nNOTE not\nspoken\n\nintro\n00:01.000 --> 00:02.000 align:start\n<v Anna>a<00:01.500><c.loud> "
              "b</c> 1 < 2\n");
  const data::DataDir dir = Read("c");
  EXPECT_THAT(Lines(dir), ElementsAre("a-00001|a|a.mp4|1.5-3|Tom & Jerry <unk>", "a-00002|a|a.mp4|4-5|unspaced",
                                      "a-00003|a|a.mp4|3600-3602.25|1984", "b-00001|b|b.wav|1-2|a b 1 < 2"));
  ASSERT_EQ(dir.faults.size(), 1);
  EXPECT_THAT(dir.faults[0].ToString(), Mentions("a.srt:14", "a-00004"));
  work_.Write("c/b.vtt", "WEBVTT\n\n00:01.000 --> soon\nx\n");
  EXPECT_THAT(ErrorOf([&] { Read("c"); }), Mentions("b.vtt:3", "'soon'"));
}

TEST_F(CorpusLayouts, CommonVoiceByItsTables) {
  work_.Run("mkdir -p cv/clips");
  work_.Write("cv/train.tsv",
              "client_id\tpath\tsentence_id\tsentence\tage\nf00\tb.mp3\t1\t\"Hi,\" she said.\t\nba5\ta.mp3\t2\tYes\n");
  work_.Write("cv/dev.tsv", "sentence\tpath\r\nNo\tc.mp3\r\n");
  EXPECT_THAT(Lines(Read("cv")), ElementsAre("a|ba5|a.mp3||Yes", "b|f00|b.mp3||\"Hi,\" she said."));
  EXPECT_THAT(Read("cv/dev.tsv").utterances[0].audio.file, ::testing::EndsWith("cv/clips/c.mp3"));
  work_.Write("cv/dev.tsv", "path,sentence\nc.mp3,No\n");
  EXPECT_THAT(ErrorOf([&] { Read("cv/dev.tsv"); }), Mentions("dev.tsv:1", "'path' and 'sentence'"));
  work_.Write("cv/dev.tsv", "path\tsentence\nc.mp3\n");
  EXPECT_THAT(ErrorOf([&] { Read("cv/dev.tsv"); }), Mentions("dev.tsv:2"));
}

TEST_F(CorpusLayouts, JoinedOnesKeepTheirIdsApart) {
  work_.Run("mkdir a b c empty; touch {a,b}/1.wav c/0.wav; for x in a b; do echo $x >$x/1.txt; done; echo c >c/0.txt");
  EXPECT_THAT(Lines(data::JoinCorpora({Read("a"), Read("b"), Read("c")})),
              ElementsAre("0|0|0.wav||c", "1|1|1.wav||a", "2-1|2-1|1.wav||b"));
  EXPECT_THAT(ErrorOf([&] { data::JoinCorpora({Read("a"), Read("a/.")}); }), Mentions("given twice"));
  EXPECT_THAT(ErrorOf([&] { Read("empty"); }), Mentions("not a corpus", "no audio"));
  work_.Write("a/text", "1 a\n");
  EXPECT_THAT(ErrorOf([&] { Read("a"); }), Mentions("neither wav.scp nor feats.scp"));
}

}  // namespace
}  // namespace doppio::testing
