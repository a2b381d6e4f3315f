// Model folders of each published kind, through the tools.

#include <sstream>

#include "support/data.h"
#include "support/expect.h"
#include "support/published.h"
#include "support/tones.h"

namespace doppio::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

// Training takes most of the time, so each test checks several things.
class Published : public ::testing::Test {
 protected:
  void SetUp() override { WriteVoskModel(work_); }

  std::string Transcribe(const std::string& arguments) const { return work_.Run("nnet3-transcribe " + arguments).out; }

  std::string Refusal(const std::string& command) const {
    const CommandResult result = work_.Try(command);
    EXPECT_NE(result.status, 0) << command;
    EXPECT_EQ(result.Errors().size(), 1) << command << "\n" << result.err;
    return result.err;
  }

  // After `damage`, in a copy of the model.
  std::string RefusalOfCopy(const std::string& model, const std::string& damage) const {
    return Refusal(
        fmt::format("rm -rf copy; cp -r {} copy; (cd copy; {}); nnet3-transcribe copy test/test00.wav", model, damage));
  }

  Workspace work_;
};

// Sentences that start every four seconds.
Vector Sentences(const std::vector<std::string>& sentences, int32_t rate, double delay = 0) {
  const Vector quiet = SpeakTones("", rate, 0).samples;
  Vector samples;
  while (static_cast<double>(samples.size()) < delay * rate) samples.push_back(quiet[samples.size() % quiet.size()]);
  for (const std::string& sentence : sentences) {
    const size_t end = samples.size() + size_t{4} * rate;
    const Vector spoken = SpeakTones(sentence, rate, std::ssize(samples)).samples;
    samples.insert(samples.end(), spoken.begin(), spoken.end());
    while (samples.size() < end) samples.push_back(quiet[samples.size() % quiet.size()]);
  }
  return samples;
}

TEST_F(Published, EveryKindOfFolderGivesTheWords) {
  WriteLookAheadModel(work_, "ngram", "ngram");
  WriteLookAheadModel(work_, "const", "const");
  WriteOnlineFolder(work_, "online");
  work_.Run(
      "mkdir old; cp -r vosk/ivector vosk/am/final.mdl vosk/conf/fbank.conf vosk/graph/*.* vosk/graph/phones/* old");
  work_.Run("cp -r vosk 'a b|'; sed -i 's/$/\\r/' 'a b|'/conf/*.conf 'a b|'/ivector/*.conf 'a b|'/graph/phones/*");
  for (const std::string model : {"vosk", "ngram", "const", "online", "old", "'a b|'", "--graph=own/graph ngram"}) {
    EXPECT_EQ(Transcribe(model + " test"), work_.Read("test/text")) << model;
  }
  const std::string exact = Transcribe("--format=json --nbest=3 ngram test");
  EXPECT_EQ(Transcribe("--format=json --nbest=3 --num-threads=1 ngram test"), exact);
  EXPECT_EQ(Transcribe("--format=json --nbest=3 --num-threads=3 const test"), exact);

  work_.Write("talk.wav", WavBytes(Sentences({"cab dec be"}, 8000), 8000));
  work_.Write("phrases", "Cab\nBE, unheard-of\n");
  for (const std::string model : {"vosk", "ngram", "const"}) {
    const CommandResult result = work_.Run("nnet3-transcribe --grammar=phrases " + model + " talk.wav");
    EXPECT_THAT(result.out, ::testing::AllOf(Mentions(" cab ", " be\n"), Not(HasSubstr("dec")))) << model;
    EXPECT_THAT(result.err, Mentions("left out: unheard-of"));
    EXPECT_EQ(Transcribe(R"(--grammar='["cab d\u0065c", "be"]' )" + model + " talk.wav"), "talk.wav cab dec be\n");
  }
  EXPECT_THAT(Refusal("nnet3-transcribe --grammar='[\"cab\", 3]' vosk talk.wav"), Mentions("array of phrases"));
  EXPECT_THAT(Refusal("nnet3-transcribe --grammar='[]' vosk talk.wav"), Mentions("no word"));

  const CommandResult rough = work_.Run("rm vosk/graph/phones/*; nnet3-transcribe --format=ctm vosk talk.wav");
  EXPECT_THAT(rough.err, Mentions("rough"));
  EXPECT_THAT(rough.out, ::testing::ContainsRegex("talk.wav 1 0.[12]. 0.[345]. cab\n.*dec\n.*be\n"));
}

TEST_F(Published, WordsMayBeInAnyScript) {
  WriteLookAheadModel(work_, "other", "const");
  work_.Run("sed -i 's/^cab /ёлка /; s/^be /你好 /; s/^dec /Straße /' other/graph/words.txt");
  work_.Write("talk.wav", WavBytes(SpeakTones("cab be dec", 44100, 1).samples, 44100));
  work_.Write("talk.txt", "«Е\u0308лка»\u00A0你好。\u3000STRASSE");
  EXPECT_EQ(Transcribe("other talk.wav"), "talk.wav ёлка 你好 Straße\n");
  EXPECT_EQ(Transcribe("--grammar=talk.txt other talk.wav"), "talk.wav ёлка 你好 Straße\n");
  EXPECT_EQ(work_.Run("nnet3-align --confidences other talk.wav talk.txt | cut -d' ' -f5,6").out,
            "«Е\u0308лка» 1.00\n你好。 1.00\nSTRASSE 1.00\n");
}

TEST_F(Published, WhatIsMissingOrUnsupportedIsNamed) {
  WriteLookAheadModel(work_, "ngram", "ngram");
  WriteOnlineFolder(work_, "online");
  EXPECT_THAT(RefusalOfCopy("ngram", "rm graph/Gr.fst ivector/final.ie"), Mentions("graph/Gr.fst", "ivector/final.ie"));
  EXPECT_THAT(RefusalOfCopy("vosk", "rm -r am graph"), Mentions("am/final.mdl", "graph/HCLG.fst"));
  EXPECT_THAT(RefusalOfCopy("vosk", "rm -r conf"), Mentions("conf/model.conf", "conf/mfcc.conf"));
  EXPECT_THAT(RefusalOfCopy("vosk", "touch conf/pitch.conf"), Mentions("pitch.conf", "pitch features"));
  EXPECT_THAT(RefusalOfCopy("vosk", "mkdir rescore; touch rescore/G.carpa"), Mentions("rescore/G.fst"));
  EXPECT_THAT(RefusalOfCopy("vosk", "echo --left-context=2 >ivector/splice.conf"), Mentions("LDA", "splicing"));
  EXPECT_THAT(RefusalOfCopy("vosk", "echo --num-mel-bins=11 >>conf/fbank.conf"), Mentions("dimension 11"));
  EXPECT_THAT(RefusalOfCopy("vosk", "sed -i '$d' graph/phones/word_boundary.int"),
              Mentions("word_boundary.int", "truncated"));
  for (const std::string file : {"graph/HCLr.fst", "graph/Gr.fst", "ivector/final.ie", "ivector/final.dubm"}) {
    EXPECT_THAT(RefusalOfCopy("ngram", "truncate -s -30 " + file), Mentions(file));
  }
  EXPECT_THAT(RefusalOfCopy("online", "rm -r graph_tones"), Mentions("lacks a graph", "--graph"));
  EXPECT_THAT(RefusalOfCopy("online", "cp -r graph_tones graph_other"), Mentions("graph_other", "--graph"));
  EXPECT_THAT(RefusalOfCopy("online", "rm ivector_extractor/final.mat"), Mentions("ivector_extractor/final.mat"));
  EXPECT_THAT(RefusalOfCopy("online", "echo --add-pitch=true >>conf/online.conf"), Mentions("pitch"));
  EXPECT_THAT(RefusalOfCopy("online", "echo '--lda-matrix=touch ran |' >>conf/ivector_extractor.conf"),
              Mentions("command"));
  EXPECT_FALSE(work_.Exists("ran"));
  EXPECT_THAT(Refusal("mkdir outer; cp -r vosk outer/inner; nnet3-transcribe outer test"), Mentions("outer/inner"));

  const CommandResult result = work_.Run("mkdir vosk/rnnlm; nnet3-transcribe vosk test");
  EXPECT_EQ(result.out, work_.Read("test/text"));
  EXPECT_THAT(result.err, Mentions("RNNLM"));
}

TEST_F(Published, RescoringCanChangeTheWords) {
  work_.Write("talk.wav", WavBytes(SpeakTones("cab be", 8000, 1).samples, 8000));
  work_.Run(
      R"sh(mkdir vosk/rescore; echo --lattice-beam=60 >>vosk/conf/model.conf; echo --beam=80 >>vosk/conf/model.conf
    awk '$1 ~ /^[a-e]+$/ { print 0, 0, $2, $2, 1 } END { print 0 }' vosk/graph/words.txt | fstcompile >vosk/rescore/G.fst
    for cost in 1 90; do
      awk -v cost=$cost 'BEGIN { print "\\data\\\nngram 1=7\n\n\\1-grams:\n-1 901\n-1 902" }
        $1 ~ /^[a-e]+$/ { print ($1 == "be" ? -cost : -1), $2 } END { print "\n\\end\\" }' vosk/graph/words.txt |
        arpa-to-const-arpa --bos-symbol=901 --eos-symbol=902 - $cost.carpa
    done)sh");
  EXPECT_EQ(work_.Run("cp 1.carpa vosk/rescore/G.carpa; nnet3-transcribe vosk talk.wav").out, "talk.wav cab be\n");
  EXPECT_THAT(work_.Run("cp 90.carpa vosk/rescore/G.carpa; nnet3-transcribe vosk talk.wav").out,
              ::testing::AllOf(HasSubstr(" cab"), Not(HasSubstr(" be"))));
}

TEST_F(Published, LiveAudioGivesSentencesAndAFileOneLine) {
  work_.Write("talk.wav", WavBytes(Sentences({"cab dec", "be", "ace bad"}, 22050), 22050));
  work_.Run("tail -c +45 talk.wav >talk.raw");
  EXPECT_EQ(Transcribe("vosk talk.wav"), "talk.wav cab dec be ace bad\n");
  EXPECT_EQ(Transcribe("--raw-rate=22050 vosk talk.raw"), "talk.raw cab dec be ace bad\n");
  EXPECT_EQ(Transcribe("--raw-rate=22050 vosk - <talk.raw"), "cab dec\nbe\nace bad\n");
  EXPECT_EQ(Transcribe("--raw-rate=22050 --format=srt vosk - <talk.raw"), Transcribe("--format=srt vosk talk.wav"));
  EXPECT_EQ(Transcribe("--raw-rate=22050 --format=textgrid vosk - <talk.raw"),
            Transcribe("--format=textgrid vosk talk.wav"));
  EXPECT_THAT(Transcribe("--raw-rate=22050 --partial --format=json vosk - <talk.raw"),
              Mentions(R"({"partial":"cab"})", R"("text":"ace bad")"));
  EXPECT_THAT(Refusal("nnet3-transcribe vosk - <talk.raw"), Mentions("--raw-rate"));
  EXPECT_THAT(Refusal("nnet3-transcribe --raw-rate=8000 vosk - <talk.wav"), Mentions("has a header"));

  // The rest of the audio is sent only once the first sentence has come out.
  EXPECT_EQ(work_
                .Run(R"(mkfifo heard
    { head -c 176400 talk.raw; read -r line <heard; tail -c +176401 talk.raw; } | timeout 100 nnet3-transcribe --raw-rate=22050 vosk - |
      { read -r line; echo "$line" >heard; echo "$line"; cat; })")
                .out,
            "cab dec\nbe\nace bad\n");

  work_.Run("sed -i s/cmvn=none/cmvn=utterance/ own/model.conf");
  EXPECT_THAT(Refusal("nnet3-transcribe --raw-rate=22050 own - <talk.raw"), Mentions("live", "by utterance"));
}

TEST_F(Published, ACallIsTranscribedByChannelAndFilesGoToAFolder) {
  Vector both = Sentences({"cab", "dec be"}, 8000);
  Vector other = Sentences({"ace", "bad"}, 8000, 2);
  other.resize(both.size());
  both.insert(both.end(), other.begin(), other.end());
  work_.Write("call.wav", WavBytes(Matrix(2, static_cast<int32_t>(other.size()), both), 8000));
  EXPECT_EQ(Transcribe("--by-channel vosk call.wav"),
            "call.wav-1 cab\ncall.wav-2 ace\ncall.wav-1 dec be\ncall.wav-2 bad\n");
  EXPECT_EQ(work_.Run("nnet3-transcribe --by-channel --format=ctm vosk call.wav | cut -d' ' -f2,5 | xargs").out,
            "1 cab 2 ace 1 dec 1 be 2 bad\n");

  EXPECT_THAT(Refusal("nnet3-transcribe --format=vtt vosk test"), Mentions("--output-dir"));
  Transcribe("--format=vtt --output-dir=out vosk test");
  EXPECT_EQ(work_.Run("ls out | wc -l").out, "12\n");
  EXPECT_EQ(work_.Read("out/test00.vtt"), Transcribe("--format=vtt vosk test/test00.wav"));
  EXPECT_THAT(Refusal("cp call.wav test; nnet3-transcribe --output-dir=out vosk call.wav test/call.wav"),
              Mentions("both"));
}

TEST_F(Published, AlignmentFindsWordsAndPhonesDespiteFaultsOfTheTranscript) {
  WriteLookAheadModel(work_, "ngram", "ngram");
  const Spoken spoken = SpeakTones("cab be dec ace bad be cab", 16000, 5);
  work_.Write("talk.wav", WavBytes(spoken.samples, 16000));
  work_.Write("talk.txt", "\xEF\xBB\xBF“Cab be,\r\nDEC — ace bad be cab.”");
  for (const std::string model : {"own", "vosk", "ngram"}) {
    std::istringstream lines(work_.Run("nnet3-align " + model + " talk.wav talk.txt").out);
    std::string words;
    for (const auto& [begin, end] : spoken.times) {
      std::string field;
      double start = 0;
      double length = 0;
      lines >> field >> field >> start >> length >> field;
      words += field + " ";
      EXPECT_NEAR(start, begin, 0.12) << model;
      EXPECT_NEAR(start + length, end, 0.12) << model;
    }
    EXPECT_EQ(words, "“Cab be, DEC ace bad be cab.” ");
  }
  EXPECT_EQ(work_.Run("nnet3-align --phones own talk.wav talk.txt | awk '$5 ~ /^[a-e]$/ { printf $5 }'").out,
            "cabbedecacebadbecab");

  work_.Write("faulty.txt", "cab be dec bad ace bad xyzzy cab");
  const CommandResult faulty = work_.Run("nnet3-align --format=textgrid ngram talk.wav faulty.txt");
  EXPECT_THAT(faulty.err, Mentions("xyzzy"));
  EXPECT_THAT(faulty.out, Mentions("\"words\"", "\"phones\"", "xyzzy"));
  EXPECT_EQ(work_.Run("nnet3-align vosk test | cut -d' ' -f5 | xargs").out,
            work_.Run("cut -d' ' -f2- test/text | xargs").out);
  EXPECT_THAT(Refusal("printf 'dec %.0s' {1..60} >other.txt; nnet3-align vosk test/test00.wav other.txt"),
              Mentions("were heard"));
}

}  // namespace
}  // namespace doppio::testing
