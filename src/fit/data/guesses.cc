#include "fit/data/guesses.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/random.h"
#include "base/text.h"
#include "base/unicode.h"
#include "decoder/word-errors.h"
#include "lang/guesser.h"
#include "lang/written-text.h"

namespace doppio::fit {
namespace {

constexpr size_t kFewestWordsToLearnFrom = 200;
constexpr double kWorstPhoneError = 0.35;

using Alternatives = std::vector<std::vector<std::string>>;

// Each guess is compared with the nearest of its word's pronunciations.
double PhoneError(const lang::Guesser& guesser, const std::map<std::string, Alternatives>& held_out) {
  int64_t errors = 0;
  int64_t phones = 0;
  for (const auto& [word, alternatives] : held_out) {
    const std::vector<std::string> guess = guesser.Guess(word);
    const auto distance = [&](const auto& each) { return decoder::CountWordErrors(each, guess).Total(); };
    const auto& nearest = *std::min_element(alternatives.begin(), alternatives.end(),
                                            [&](const auto& a, const auto& b) { return distance(a) < distance(b); });
    errors += distance(nearest);
    phones += std::ssize(nearest);
  }
  return phones == 0 ? 1 : static_cast<double>(errors) / static_cast<double>(phones);
}

}  // namespace

std::string Guesses::ToText(std::string_view heading) const {
  std::string text(heading);
  for (const lang::Pronunciation& entry : entries) text += fmt::format("{} {}\n", entry.word, Join(entry.phones, " "));
  return text;
}

Guesses GuessMissingWords(const lang::Lexicon& lexicon, const WordCounts& words, size_t most_each) {
  std::set<std::string_view> known;
  for (const lang::Pronunciation& entry : lexicon) known.insert(entry.word);
  std::set<std::string> missing;
  for (const auto& [word, count] : words) {
    if (!known.contains(word) && !lang::IsTag(word) && !lang::IsReservedWord(word)) missing.insert(word);
  }
  if (missing.empty() || known.size() < kFewestWordsToLearnFrom) return {};

  // A tenth of the words, or about a thousand.
  const uint64_t period = std::max<uint64_t>(10, known.size() / 1000);
  lang::Lexicon taught;
  std::map<std::string, Alternatives> held_out;
  for (const lang::Pronunciation& entry : lexicon) {
    const std::string word = FoldCase(entry.word);
    const bool held = RandomStream(0).Fork(word).Bits(0) % period == 0 && !lang::IsTag(word);
    held ? held_out[word].push_back(entry.phones) : taught.push_back(entry);
  }
  const lang::Guesser guesser(taught);
  Guesses guesses{.phone_error = PhoneError(guesser, held_out)};
  if (guesses.phone_error > kWorstPhoneError) return {};
  for (const std::string& word : missing) {
    Alternatives alternatives = guesser.GuessSeveral(word, most_each);
    guesses.num_words += alternatives.empty() ? 0 : 1;
    for (std::vector<std::string>& phones : alternatives) guesses.entries.push_back({word, std::move(phones)});
  }
  return guesses;
}

}  // namespace doppio::fit
