#include "decoder/word-errors.h"

#include "base/random.h"
#include "support/expect.h"

namespace doppio::testing {
namespace {

// The whole table, row by row.
decoder::WordErrors CountSlowly(const std::vector<std::string>& reference, const std::vector<std::string>& hypothesis) {
  std::vector<decoder::WordErrors> row(reference.size() + 1);
  for (int64_t r = 0; r < std::ssize(row); ++r) row[r].deletions = r;
  for (const std::string& word : hypothesis) {
    const std::vector<decoder::WordErrors> above = row;
    ++row[0].insertions;
    for (size_t r = 1; r < row.size(); ++r) {
      std::array ways{above[r], row[r - 1], above[r - 1]};
      ++ways[0].insertions;
      ++ways[1].deletions;
      ways[2].substitutions += word == reference[r - 1] ? 0 : 1;
      row[r] = *std::min_element(ways.begin(), ways.end(), [](auto& a, auto& b) { return a.Total() < b.Total(); });
    }
  }
  return row.back();
}

TEST(WordErrors, AreThoseOfTheWholeTable) {
  Random random(1);
  const auto draw = [&](int32_t length, int32_t kinds) {
    std::vector<std::string> words(length);
    for (std::string& word : words) word = std::to_string(random.Integer(1, kinds));
    return words;
  };
  for (int i = 0; i < 2000; ++i) {
    const auto reference = draw(random.Integer(0, 12), 1 + i % 5);
    const auto hypothesis = draw(random.Integer(0, 12), 1 + i % 5);
    ASSERT_EQ(decoder::CountWordErrors(reference, hypothesis), CountSlowly(reference, hypothesis)) << i;
  }
  for (const auto& [said, heard] : {std::pair(1500, 1400), {100, 2300}, {2300, 100}}) {  // Over a thousand edits.
    const auto reference = draw(said, 12);
    const auto hypothesis = draw(heard, 12);
    EXPECT_EQ(decoder::CountWordErrors(reference, hypothesis), CountSlowly(reference, hypothesis)) << said;
  }
}

TEST(WordErrors, AreFoundInAMillionWords) {
  std::vector<std::string> reference;
  std::vector<std::string> hypothesis;
  for (int i = 0; i < 1000000; ++i) {
    reference.push_back(std::to_string(i % 977));
    if (i % 1000 != 1) hypothesis.push_back(i % 1000 == 500 ? "wrong" : reference.back());
  }
  EXPECT_EQ(decoder::CountWordErrors(reference, hypothesis), (decoder::WordErrors{0, 1000, 1000}));
}

}  // namespace
}  // namespace doppio::testing
