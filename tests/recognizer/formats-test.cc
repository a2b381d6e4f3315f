#include <nlohmann/json.hpp>

#include "base/text.h"
#include "recognizer/text/lines.h"
#include "recognizer/text/subtitles.h"
#include "recognizer/text/text-grid.h"
#include "support/expect.h"

namespace doppio::testing {
namespace {

using recognizer::Passage;

Passage PassageWith(std::vector<recognizer::Word> words) {
  return {.id = "a \"talk\".wav", .end = 40000, .result = {{std::move(words)}}};
}

TEST(Subtitles, BreakAtPausesAndKeepWordsFromBecomingMarkup) {
  const Passage passage = PassageWith({{"<unk>", 0.5, 1}, {"R&D", 1, 1.5}, {"-->", 36000.25, 36001}});
  EXPECT_EQ(recognizer::Subtitles(false).Cues({&passage, 1}),
            "1\n00:00:00,500 --> 00:00:01,500\n&lt;unk&gt; R&D\n\n2\n10:00:00,250 --> 10:00:01,000\n--&gt;\n\n");
  EXPECT_THAT(recognizer::Subtitles(true).Cues({&passage, 1}),
              ::testing::StartsWith("00:00:00.500 --> 00:00:01.500\n&lt;unk&gt; R&amp;D\n\n"));
}

TEST(Subtitles, HaveAtMostTwoShortLinesInAnyScript) {
  for (const auto& [word, per_line] : {std::pair{"word", 8}, {"слово", 7}, {"你好世界", 4}}) {
    Passage passage = PassageWith({});
    for (int i = 0; i < 4 * per_line; ++i) passage.result.words.push_back({word, 0.1 * i, 0.1 * i + 0.1});
    const std::string text = recognizer::Subtitles(false).Cues({&passage, 1});
    const std::vector<std::string_view> lines = Split(text, '\n');
    ASSERT_EQ(lines.size(), 11) << text;
    for (const int line : {2, 3, 7, 8}) EXPECT_EQ(SplitWords(lines[line]).size(), per_line) << text;
    passage.result.words.push_back({word, 0.4 * per_line, 0.5 * per_line});
    EXPECT_GT(Split(recognizer::Subtitles(false).Cues({&passage, 1}), '\n').size(), 11);
  }
}

TEST(TextGrid, CoversTheRecordingWithIntervalsThatHaveALength) {
  const Passage passage = PassageWith({{"say \"a\"", 1, 2}, {"lost", 2, 2}, {"b", 1.9, 3}});
  std::string fields;
  const std::string text = recognizer::ToTextGrid({&passage, 1});
  for (const std::string_view line : Split(text, '\n')) {
    if (line.starts_with("            ")) fields += std::string(line.substr(line.find('=') + 2)) + "|";
  }
  EXPECT_EQ(fields, R"(0|1|""|1|2|"say ""a"""|2|3|"b lost"|3|40000|""|)");
  EXPECT_THAT(text, Mentions("intervals: size = 4"));
}

TEST(Json, HoldsAnyWordsAndTheBestCombinationsOfSentences) {
  const auto sentence = [](const std::vector<std::pair<std::string, double>>& paths) {
    recognizer::Result result{{{{paths[0].first, 1, 2, 0.75F}}, paths[0].second}};
    for (const auto& [word, cost] : paths) result.alternatives.push_back({{{word, 1, 2}}, cost});
    return result;
  };
  Passage passage = PassageWith({});
  passage.result = recognizer::JoinSentences(
      {sentence({{"a\"", 1}, {"b", 2}, {"c", 9}}), sentence({{"x\\", 10}, {"y", 10.5}, {"z", 14}})}, 4);
  const auto object = nlohmann::json::parse(recognizer::ToJson(passage));
  EXPECT_EQ(object["id"], passage.id);
  EXPECT_EQ(object["words"][1], nlohmann::json::parse(R"({"word": "x\\", "start": 1, "end": 2, "conf": 0.75})"));
  EXPECT_EQ(object["alternatives"][3]["cost"], 12.5);
  passage.id = "u";
  EXPECT_EQ(recognizer::ToText(passage), "u-1 a\" x\\\nu-2 a\" y\nu-3 b x\\\nu-4 b y\n");
}

}  // namespace
}  // namespace doppio::testing
