// nnet3-fit on corpora as they come, with lexicons that lack some of their words.

#include <set>

#include "base/random.h"
#include "base/text.h"
#include "fit/data/guesses.h"
#include "lang/guesser.h"
#include "support/data.h"
#include "support/expect.h"
#include "support/tones.h"

namespace doppio::testing {
namespace {

using ::testing::ElementsAre;

// A made-up spelling, with a pair of letters for one sound, a letter for two, a silent letter and a rule that looks
// ahead.
std::vector<std::string> Pronounce(const std::string& word) {
  std::vector<std::string> phones;
  for (size_t i = 0; i < word.size(); ++i) {
    const char next = i + 1 < word.size() ? word[i + 1] : ' ';
    if (word[i] == 's' && next == 'h') {
      phones.emplace_back("SH");
      ++i;
    } else if (word[i] == 'x') {
      phones.insert(phones.end(), {"K", "S"});
    } else if (word[i] == 'c') {
      phones.emplace_back(next == 'e' || next == 'i' ? "S" : "K");
    } else if (word[i] != 'e' || next != ' ') {
      phones.emplace_back(1, static_cast<char>(word[i] - 'a' + 'A'));
    }
  }
  return phones;
}

std::vector<std::string> MadeUpWords(size_t count, std::string_view letters) {
  Random random(1);
  std::set<std::string> seen;
  std::vector<std::string> words;
  while (words.size() < count) {
    std::string word(random.Integer(4, 8), ' ');
    for (char& letter : word) letter = letters[random.Integer(0, static_cast<int32_t>(letters.size()) - 1)];
    if (seen.insert(word).second) words.push_back(word);
  }
  return words;
}

TEST(Guesser, LearnsTheRulesOfASpelling) {
  const std::vector<std::string> words = MadeUpWords(3200, "aceihostx");
  lang::Lexicon lexicon{{"<unk>", {"SPN"}}, {"x", {"E", "K", "S", "E", "K", "S"}}};
  for (size_t i = 200; i < words.size(); ++i) lexicon.push_back({words[i], Pronounce(words[i])});
  const lang::Guesser guesser(lexicon);
  EXPECT_GE(std::count_if(words.begin(), words.begin() + 200,
                          [&](const std::string& word) { return guesser.Guess(word) == Pronounce(word); }),
            194);
  EXPECT_THAT(guesser.Guess("SHÓ-CITE"), ElementsAre("SH", "O", "S", "I", "T"));
  EXPECT_THAT(guesser.Guess("e"), ElementsAre("E"));
  for (const std::string word : {"", "-", "a1", "тост", "<tax>", "zoo"})
    EXPECT_THAT(guesser.Guess(word), ::testing::IsEmpty()) << word;
  EXPECT_THAT(lang::Guesser({}).Guess("a"), ::testing::IsEmpty());
}

TEST(Guesser, GivesRivalsOnlyWhereTheSpellingLeavesDoubt) {
  lang::Lexicon lexicon;
  for (const std::string& word : MadeUpWords(2000, "aiostx")) {
    lexicon.push_back({word, Pronounce(word)});
    lexicon.push_back(lexicon.back());
    std::replace(lexicon.back().phones.begin(), lexicon.back().phones.end(), std::string("O"), std::string("U"));
  }
  const lang::Guesser guesser(lexicon);
  EXPECT_THAT(
      guesser.GuessSeveral("tatatota", 3),
      ::testing::UnorderedElementsAre(Pronounce("tatatota"), ElementsAre("T", "A", "T", "A", "T", "U", "T", "A")));
  EXPECT_THAT(guesser.GuessSeveral("tatatota", 1), ElementsAre(guesser.Guess("tatatota")));
  EXPECT_THAT(guesser.GuessSeveral("tatatita", 3), ElementsAre(Pronounce("tatatita")));
}

TEST(Guesser, IsNotTrustedWithALexiconThatTeachesNothing) {
  const std::vector<std::string> words = MadeUpWords(1000, "aceihostx");
  const fit::WordCounts counts{{"tax", 1}, {"<noise>", 1}, {words[0], 1}, {"3d", 1}};
  const auto guesses = [&](size_t count, size_t shift) {
    lang::Lexicon lexicon;
    for (size_t i = 0; i < count; ++i) lexicon.push_back({words[i], Pronounce(words[(i + shift) % count])});
    return fit::GuessMissingWords(lexicon, counts).ToText().substr(fit::Guesses::kHeading.size());
  };
  EXPECT_EQ(guesses(1000, 0), "tax T A K S\n");
  EXPECT_EQ(guesses(1000, 1), "");
  EXPECT_EQ(guesses(100, 0), "");
}

TEST(FitCorpora, LearnsFromSeveralFormsAtOnceWithGuessedWords) {
  const Workspace work;
  WriteToneCorpus(work, "listed", 20, 1);
  WriteToneCorpus(work, "loose", 20, 3);
  WriteToneCorpus(work, "test", 10, 2);
  work.Run(R"(for part in loose test; do
      while read -r id words; do echo "$words" >$part/$id.txt; done <$part/text; rm $part/{wav.scp,text,utt2spk}; done
      mkdir film)");
  Vector film;
  std::string subtitles;
  for (int i = 0; i < 20; ++i) {
    const std::string sentence = std::array{"bad cab", "dec ace be", "ace", "be dec bad"}[i % 4];
    const double begin = static_cast<double>(film.size()) / 8000;
    const Vector spoken = SpeakTones(sentence, 8000, 50 + i).samples;
    film.insert(film.end(), spoken.begin(), spoken.end());
    subtitles += fmt::format("{}\n00:00:{:06.3f} --> 00:00:{:06.3f}\n{}.\n\n", i + 1, begin,
                             static_cast<double>(film.size()) / 8000, sentence);
  }
  work.Write("film/a.wav", WavBytes(film, 8000));
  work.Write("film/a.srt", subtitles);
  std::string lexicon = "be B E\n";
  for (const std::string& word : MadeUpWords(300, "abcde")) {
    lexicon += word;
    for (const char letter : word) lexicon += fmt::format(" {:c}", letter - 'a' + 'A');
    lexicon += '\n';
  }
  work.Write("lexicon.txt", lexicon);

  const std::string command = kFitTones + "--lexicon=lexicon.txt listed loose film ";
  EXPECT_THAT(work.Try(command).Errors(), ElementsAre(Mentions("film is a corpus")));
  EXPECT_THAT(work.Run(kFitTones + "--num-epochs=15 --lexicon=lexicon.txt listed loose film model").err,
              Mentions("58 utterances", "listed and loose and film", "4 words that the lexicon lacks"));
  EXPECT_THAT(work.Read("model/guesses.txt"), ::testing::EndsWith("\nace A C E\nbad B A D\ncab C A B\ndec D E C\n"));
  EXPECT_THAT(work.Run("nnet3-transcribe model test").err, Mentions("%WER 0.00"));

  // Corrections that were made in the list are not lost.
  work.Run("cat model/guesses.txt >>lexicon.txt; echo edited >>model/guesses.txt");
  work.Run(kFitTones + "--num-epochs=1 --overwrite --lexicon=lexicon.txt listed model");
  EXPECT_FALSE(work.Exists("model/guesses.txt"));
  EXPECT_THAT(work.Read("model/.backup/1/guesses.txt"), Mentions("edited"));
}

}  // namespace
}  // namespace doppio::testing
