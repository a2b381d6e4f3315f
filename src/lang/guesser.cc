#include "lang/guesser.h"

#include <algorithm>

#include "base/unicode.h"
#include "lang/letter-alignment.h"
#include "lang/written-text.h"

namespace doppio::lang {
namespace {

constexpr int32_t kUnitOrder = 7;
constexpr size_t kGuessesKept = 24;
constexpr size_t kLongestGuess = 60;

// Words are read from their ends, since endings tell more about beginnings than the reverse. Accents, and the parts of
// a Korean syllable, are letters of their own.
std::vector<char32_t> LettersFromTheEnd(std::string_view word) {
  const std::string plain = Decomposed(FoldCase(word));
  std::vector<char32_t> letters;
  for (std::string_view rest = plain; !rest.empty();) letters.push_back(TakeCharacter(rest));
  std::reverse(letters.begin(), letters.end());
  return letters;
}

template <typename Key>
int32_t NumberOf(const Key& key, std::map<Key, int32_t>& numbers) {
  return numbers.emplace(key, static_cast<int32_t>(numbers.size())).first->second;
}

}  // namespace

Guesser::Guesser(const Lexicon& lexicon) : phones_of_unit_(1), nodes_(1) {
  std::map<std::string, int32_t> phones;
  std::vector<const Pronunciation*> entries;
  std::vector<SpeltWord> words;
  for (const Pronunciation& entry : lexicon) {
    if (IsTag(entry.word)) continue;
    entries.push_back(&entry);
    SpeltWord& word = words.emplace_back();
    for (const char32_t letter : LettersFromTheEnd(entry.word)) word.letters.push_back(NumberOf(letter, letters_));
    for (auto phone = entry.phones.rbegin(); phone != entry.phones.rend(); ++phone)
      word.phones.push_back(NumberOf(*phone, phones));
  }
  units_of_letter_.resize(letters_.size());

  const std::vector<std::vector<int32_t>> lengths = AlignLetters(words);
  std::map<std::vector<int32_t>, int32_t> units{{{}, 0}};
  start_ = Count(0, 0);
  for (size_t w = 0; w < words.size(); ++w) {
    int32_t history = start_;
    for (size_t i = 0, j = 0; i < lengths[w].size(); j += lengths[w][i++]) {
      const std::span<const int32_t> own = std::span(words[w].phones).subspan(j, lengths[w][i]);
      std::vector<int32_t> key(own.begin(), own.end());
      key.push_back(words[w].letters[i]);
      const int32_t unit = NumberOf(key, units);
      if (unit == std::ssize(phones_of_unit_)) {
        const auto first = entries[w]->phones.rbegin() + static_cast<ptrdiff_t>(j);
        phones_of_unit_.emplace_back(first, first + lengths[w][i]);
        units_of_letter_[key.back()].push_back(unit);
      }
      history = Count(history, unit);
    }
    if (history != start_) Count(history, 0);
  }
}

double Guesser::DiscountOf(int32_t count) { return count < 2 ? 0.8 * count : count == 2 ? 1.25 : 1.6; }

// An n-gram is counted each time, but the next shorter one only when this one is new. Returns its node.
int32_t Guesser::Count(int32_t history, int32_t unit) {
  if (nodes_[history].order == kUnitOrder) history = nodes_[history].shorter;
  const auto [place, is_new] = longer_.emplace(KeyOf(history, unit), static_cast<int32_t>(nodes_.size()));
  const int32_t node = place->second;
  if (is_new) {
    nodes_.push_back({.order = nodes_[history].order + 1});
    const int32_t shorter = history == 0 ? 0 : Count(nodes_[history].shorter, unit);
    nodes_[node].shorter = shorter;
  }
  const int32_t count = ++nodes_[node].count;
  ++nodes_[history].total;
  nodes_[history].reserved += static_cast<float>(DiscountOf(count) - DiscountOf(count - 1));
  return node;
}

Guesser::Scored Guesser::Score(int32_t history, int32_t unit) const {
  const Node& node = nodes_[history];
  const Scored shorter =
      history == 0 ? Scored{1.0 / static_cast<double>(phones_of_unit_.size()), 0} : Score(node.shorter, unit);
  if (node.total == 0) return shorter;
  const auto found = longer_.find(KeyOf(history, unit));
  const int32_t count = found == longer_.end() ? 0 : nodes_[found->second].count;
  return {(count - DiscountOf(count) + node.reserved * shorter.probability) / node.total,
          count == 0 ? shorter.history : found->second};
}

std::vector<int32_t> Guesser::KnownLetters(std::string_view word) const {
  std::vector<int32_t> known;
  for (const char32_t letter : LettersFromTheEnd(word)) {
    const auto found = letters_.find(letter);
    const bool is_known = found != letters_.end() && !units_of_letter_[found->second].empty();
    const bool is_accent = letter >= 0x300 && letter < 0x370;
    if (IsDecimalDigit(letter) || (!is_known && !is_accent && letter != '-' && letter != '\'' && letter != '.'))
      return {};
    if (is_known) known.push_back(found->second);
  }
  return known;
}

std::vector<Guesser::Reading> Guesser::Search(std::string_view word, bool merges) const {
  struct Path {
    Scored end;
    bool sounds = false;  // Whether it has a phone yet.
    std::vector<int32_t> units;
  };
  std::vector<int32_t> letters = KnownLetters(word);
  if (letters.empty() || letters.size() > kLongestGuess || IsTag(word)) return {};
  letters.push_back(-1);
  const std::vector<int32_t> at_the_end{0};
  std::vector<Path> paths{{{1, start_}}};
  for (const int32_t letter : letters) {
    std::map<std::pair<int32_t, bool>, Path> best;
    for (const Path& path : paths) {
      for (const int32_t unit : letter < 0 ? at_the_end : units_of_letter_[letter]) {
        Scored end = Score(path.end.history, unit);
        end.probability *= path.end.probability / paths[0].end.probability;
        const bool sounds = path.sounds || !phones_of_unit_[unit].empty();
        Path& rival = best[{merges ? end.history : static_cast<int32_t>(best.size()), sounds}];
        if (!rival.units.empty() && rival.end.probability >= end.probability) continue;
        rival = {end, sounds, path.units};
        rival.units.push_back(unit);
      }
    }
    paths.clear();
    for (auto& [key, path] : best) paths.push_back(std::move(path));
    std::stable_sort(paths.begin(), paths.end(),
                     [](const Path& a, const Path& b) { return a.end.probability > b.end.probability; });
    paths.resize(std::min(paths.size(), kGuessesKept));
  }
  std::vector<Reading> readings;
  for (const Path& path : paths) {
    if (!path.sounds) continue;
    std::vector<std::string> phones;
    for (const int32_t unit : path.units)
      phones.insert(phones.end(), phones_of_unit_[unit].begin(), phones_of_unit_[unit].end());
    std::reverse(phones.begin(), phones.end());
    readings.push_back({std::move(phones), path.end.probability});
  }
  return readings;
}

std::vector<std::string> Guesser::Guess(std::string_view word) const {
  const std::vector<Reading> readings = Search(word, true);
  return readings.empty() ? std::vector<std::string>() : readings[0].phones;
}

std::vector<std::vector<std::string>> Guesser::GuessSeveral(std::string_view word, size_t most) const {
  std::vector<std::vector<std::string>> guesses{Guess(word)};
  if (guesses[0].empty()) return {};
  if (most <= 1) return guesses;
  const std::vector<Reading> readings = Search(word, false);
  for (const auto& [phones, probability] : readings) {
    if (guesses.size() == most || 10 * probability < readings[0].probability) break;
    if (std::find(guesses.begin(), guesses.end(), phones) == guesses.end()) guesses.push_back(phones);
  }
  return guesses;
}

}  // namespace doppio::lang
