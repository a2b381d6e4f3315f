#include "base/unicode.h"
#include "fit/data/spelling.h"
#include "lang/arpa.h"
#include "support/outcomes.h"
#include "untidy/fixture.h"

namespace doppio::testing {
namespace {

using ::testing::ElementsAre;

std::vector<std::string> Pieces(std::string_view text) {
  const std::vector<std::string_view> pieces = SplitAtAnySpace(text);
  return {pieces.begin(), pieces.end()};
}

lang::Lexicon LexiconOf(std::string_view words) {
  lang::Lexicon lexicon;
  for (const std::string& word : Pieces(words)) lexicon.push_back({word, {"x"}});
  return lexicon;
}

// The transcripts as training takes them, with a bar between each two.
std::string Tidied(const std::vector<std::string>& transcripts, lang::Lexicon lexicon = {}) {
  data::DataDir dir;
  for (const std::string& text : transcripts) dir.utterances.push_back({.words = data::Transcript::Of(Pieces(text))});
  const fit::Spelling spelling(lexicon, std::array{&dir});
  std::vector<std::string> lines;
  for (const data::Utterance& utterance : dir.utterances) lines.push_back(utterance.words->text());
  return Join(lines, " | ");
}

TEST(WrittenText, LosesItsPunctuationInAnyScript) {
  for (const auto& [written, spoken] : std::vector<std::pair<std::string, std::string>>{
           {"Well, it\u2019s \u201Cfine\u201D\u2014isn't it?! (yes...) - no", "well it's fine isn't it yes no"},
           {"he said \u2018go home\u2019 and 'no,' to the dogs' owner", "he said go home and no to the dogs' owner"},
           {"<noise> a,b [unk]. [clears throat] {laugh} 3.5% well-known",
            "<noise> a b [unk] [clears_throat] {laugh} 3.5% well-known"},
           {"\u00BFQu\u00E9 es? \u00ABque\u0301\u00BB", "qu\u00E9 es qu\u00E9"},
           {"\u0414\u0430, \u0434\u0430!", "\u0434\u0430 \u0434\u0430"},
           {"\u4F60\u597D\uFF0C\u4E16\u754C\u3002\u3000\u597D", "\u4F60\u597D \u4E16\u754C \u597D"},
           {"\u0928\u092E\u0938\u094D\u0924\u0947\u0964", "\u0928\u092E\u0938\u094D\u0924\u0947"},
           {"\u200F\u0645\u06CC\u200C\u0631\u0648\u062F\u061F", "\u0645\u06CC\u200C\u0631\u0648\u062F"},
           {"se\u200Bven\u00A0ei\u00ADght\uFEFF \u266A nine", "seven eight nine"},
           {"'TIS THE DOGS", "'TIS THE DOGS"},
           {"the(2) end (1)", "the end 1"},
           {">> one| two ~ \u0578\u055E\u057E", "one two \u0578\u057E"},
           {"...", ""}}) {
    EXPECT_EQ(Tidied({written}), spoken);
  }
}

TEST(WrittenText, KeepsWhatTheLexiconHas) {
  EXPECT_EQ(Tidied({"at 9 a.m., well-known c++ 'em. Mr. t-shirt, bye."},
                   LexiconOf("at 9 a.m. well known c++ 'em mr. t shirt t-shirt bye , .")),
            "at 9 a.m. well known c++ 'em mr. t-shirt bye");
}

TEST(WrittenText, IsSplitAtAnElisionAndLosesQuotesThatSpanUtterances) {
  EXPECT_EQ(Tidied({"l\u2019homme"}, LexiconOf("l' homme")), "l' homme");
  EXPECT_EQ(Tidied({"he said \u2018one two", "one two\u2019 he said two"}), "he said one two | one two he said two");
}

TEST(Spelling, FollowsTheTranscriptsUsualCase) {
  EXPECT_EQ(Tidied({"The man saw Paris.", "Paris is the end. However, I go"}),
            "the man saw Paris | Paris is the end however I go");
  EXPECT_EQ(Tidied({"GO HOME", "GO"}, LexiconOf("go home")), "GO HOME | GO");
  EXPECT_EQ(Tidied({"tell us of the US"}, LexiconOf("TELL us US OF THE")), "tell us of the US");
  EXPECT_EQ(Tidied({"I\u015F\u0131k ve \u0131\u015F\u0131k", "\u0130yi ve iyi"}),
            "\u0131\u015F\u0131k ve \u0131\u015F\u0131k | iyi ve iyi");
  EXPECT_EQ(Tidied({"die Ma\u00DFe der Masse"}), "die Ma\u00DFe der Masse");

  data::DataDir dir;
  dir.utterances.push_back({.words = data::Transcript::Of(Pieces("die stra\u00DFe"))});
  lang::Lexicon lexicon = LexiconOf("DIE STRASSE UNSEEN <UNK> !SIL");
  const fit::Spelling spelling(lexicon, std::array{&dir});
  std::vector<std::string> words;
  for (const lang::Pronunciation& entry : lexicon) words.push_back(entry.word);
  EXPECT_THAT(words, ElementsAre("die", "stra\u00DFe", "unseen", "<UNK>", "!SIL"));
  EXPECT_EQ(spelling.Of("Unseen"), "unseen");
}

TEST(Lexicon, MayHaveTheColumnsOfTheMontrealForcedAligner) {
  const Workspace work;
  const lang::Lexicon lexicon = lang::ReadLexicon(work.Write(
      "mfa.dict",
      "<eps>\t1.0\t0.0\t0.0\t0.0\tsil\na\t0.99\t0.05\t1.0\t1.0\tAH\na\t1\t0.1\t2\t1\tEY\nbe\t0.5\tB IY\noh\tOW\n"));
  std::vector<std::string> lines;
  for (const lang::Pronunciation& entry : lexicon)
    lines.push_back(fmt::format("{} {} {}", entry.word, entry.probability, Join(entry.phones, " ")));
  EXPECT_THAT(lines, ElementsAre("a 0.99 AH", "a 1 EY", "be 0.5 B IY", "oh 1 OW"));
}

const std::string kLexicon = "ace a c e\nbad b a d\nb\u00E9 b e\ncab c a b\ndec d e c\n";

TEST_F(Untidy, WrittenTranscriptsTrainTheSameModelAsCleanOnes) {
  work_.Run("sed -i 's/ be/ b\u00E9/g' train/text; estimate-ngram ark:train/text clean.arpa; cp -r train written");
  work_.Write("clean.dict", kLexicon);
  work_.Write("written.dict",
              WithBom(WithCrLf(Replaced("ACE a c e\nBAD b a d\nBE\u0301 b e\nCAB c a b\nDEC d e c\n", " ", "\u00A0"))));
  work_.Write("written.arpa", Replaced(Replaced(work_.Read("clean.arpa"), "b\u00E9", "Be\u0301"), "cab", "CAB"));
  std::string text;
  const std::string clean = work_.Read("train/text");
  for (const std::string_view line : Split(Trim(clean), '\n')) {
    const std::vector<std::string_view> fields = SplitWords(line);
    text += fmt::format("{}\t\u00A0\u201C{}{}", fields[0], UpperCase(fields[1].substr(0, 1)),
                        Decomposed(fields[1].substr(1)));
    for (size_t i = 2; i < fields.size(); ++i) text += fmt::format(",\u2009{}\u200E", fields[i]);
    text += ".\u201D\r\n";
  }
  work_.Write("written/text", text);
  for (const std::string options : {"", "--lexicon=$X.dict --lm=$X.arpa"}) {
    const std::string fit = fmt::format("{}--overwrite --num-epochs=2 {}", kFitTones, options);
    work_.Run(fmt::format("X=clean; {0} train a; X=written; {0} written b", fit));
    for (const char* name : {"/final.mdl", "/lexicon.txt", "/graph/words.txt", "/graph/HCLG.fst"})
      EXPECT_TRUE(work_.Read(std::string("a") + name) == work_.Read(std::string("b") + name)) << name << options;
  }
  EXPECT_EQ(Split(work_.Run("nnet3-transcribe a train").err, '\n')[1],
            Split(work_.Run("nnet3-transcribe a written").err, '\n')[1]);

  work_.Run("prepare-lang clean.dict lang; prepare-lang written.dict LANG");
  EXPECT_EQ(work_.Run("text-to-ids lang/words.txt ark:train/text ark,t:-").out,
            work_.Run("text-to-ids LANG/words.txt ark:written/text ark,t:-").out);
}

TEST_F(Untidy, ExactTextKeepsCaseAndPunctuation) {
  work_.Run("sed -i '1s/ .*/ Cab./; 2s/ .*//' train/text");
  Fit("--exact-text --num-epochs=1 train model");
  EXPECT_THAT(work_.Read("model/lexicon.txt"), Mentions("Cab. c a b .\n", "\ncab c a b\n"));
  EXPECT_EQ(work_.Read("model/dropped.txt"), "");
}

TEST_F(Untidy, AWordThatTheLanguageModelLacksIsRecognised) {
  work_.Run("grep -v dec train/text | estimate-ngram ark:- lm.arpa");
  EXPECT_THAT(Fit("--num-epochs=15 --lm=lm.arpa train model"), Mentions("added 1 word", "'dec'"));
  work_.Write("a.wav", WavBytes(SpeakTones("dec cab dec", 8000, 3).samples, 8000));
  EXPECT_EQ(Words("nnet3-transcribe model a.wav"), "dec cab dec");
}

TEST_F(Untidy, ARunThatWouldLearnLittleStops) {
  work_.Write("few.dict", "<unk> spn\nbe b e\n");
  EXPECT_THAT(Refusal(kFitTones + "--lexicon=few.dict train a"), Mentions("would be trained as the unknown word"));

  work_.Run("cp -r train empty; sed -i '1,3s/ .*/ .../' empty/text");
  EXPECT_THAT(Fit("--num-epochs=1 empty b"), Mentions("Dropped:   3", "has no words"));
  work_.Run("sed -i '1~2s/ .*//' empty/text");
  EXPECT_THAT(Refusal(kFitTones + "empty c"), Mentions("31 of 60", "has no words"));

  work_.Write("long.wav", WavBytes(Vector(8000 * 200, 100), 8000));
  work_.Run("echo z long.wav >>train/wav.scp; echo z $(yes cab | head -n 3000) >>train/text");
  EXPECT_THAT(Refusal(kFitTones + "train d"), Mentions("1 of 61", "% of the audio", "--max-duration"));
}

}  // namespace
}  // namespace doppio::testing
