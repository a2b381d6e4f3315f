#include "decoder/word-errors.h"

#include <fmt/core.h>

#include <algorithm>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

namespace doppio::decoder {
namespace {

double Percent(int64_t part, int64_t whole) {
  return part == 0 ? 0 : 100.0 * static_cast<double>(part) / static_cast<double>(whole);
}

// A cell is r words of the reference against h of the hypothesis, and its diagonal is h - r. The number of edits never
// falls along a diagonal, so it is enough to know how far each gets with each number (Ukkonen, 1985).
struct Front {
  static constexpr int32_t kNowhere = -2;

  int32_t At(int32_t diagonal) const {
    const auto index = static_cast<size_t>(diagonal - first);
    return index < reach.size() ? reach[index] : kNowhere;
  }

  int32_t first = 0;
  std::vector<int32_t> reach;  // The greatest r on each diagonal from the first.
};

class EditTable {
 public:
  EditTable(std::span<const std::string> reference, std::span<const std::string> hypothesis) {
    std::unordered_map<std::string_view, int32_t> ids;
    const auto id = [&](const std::string& word) { return ids.try_emplace(word, ids.size()).first->second; };
    for (const std::string& word : reference) reference_.push_back(id(word));
    for (const std::string& word : hypothesis) hypothesis_.push_back(id(word));
  }

  // Only a few fronts are kept on the way out. The way back needs the others near its own diagonal alone.
  WordErrors Count() const {
    constexpr int32_t kStride = 1024;
    auto r = static_cast<int32_t>(reference_.size());
    auto h = static_cast<int32_t>(hypothesis_.size());
    std::vector<Front> kept;
    int32_t edits = 0;
    for (Front front{0, {Slide(0, 0)}}; front.At(h - r) < r; ++edits) {
      if (edits % kStride == 0) kept.push_back(front);
      front = Next(front, 0, edits + 1);
    }
    WordErrors errors;
    for (; !kept.empty(); kept.pop_back()) {
      const int32_t base = kStride * static_cast<int32_t>(kept.size() - 1);
      std::vector<Front> near{std::move(kept.back())};
      for (int32_t level = base + 1; level < edits; ++level) near.push_back(Next(near.back(), h - r, edits - level));
      for (; edits > base; --edits) UndoEdit(near[edits - 1 - base], r, h, errors);
    }
    return errors;
  }

 private:
  int32_t Slide(int32_t diagonal, int32_t r) const {
    while (r < std::ssize(reference_) && r + diagonal < std::ssize(hypothesis_) &&
           reference_[r] == hypothesis_[r + diagonal]) {
      ++r;
    }
    return r;
  }

  // With one more edit, on the diagonals that are within `radius` of `middle`.
  Front Next(const Front& before, int32_t middle, int32_t radius) const {
    const auto rows = static_cast<int32_t>(reference_.size());
    const auto columns = static_cast<int32_t>(hypothesis_.size());
    Front front{std::max({middle - radius, before.first - 1, -rows})};
    const int32_t last = std::min({middle + radius, before.first + static_cast<int32_t>(before.reach.size()), columns});
    front.reach.reserve(std::max(0, last + 1 - front.first));
    for (int32_t k = front.first; k <= last; ++k) {
      const int32_t furthest = std::max({before.At(k - 1), before.At(k) + 1, before.At(k + 1) + 1});
      front.reach.push_back(Slide(k, std::min({furthest, rows, columns - k})));
    }
    return front;
  }

  // Goes back to the nearest cell that `fewer` reaches.
  void UndoEdit(const Front& fewer, int32_t& r, int32_t& h, WordErrors& errors) const {
    const auto reaches = [&](int32_t row, int32_t column) {
      return row >= 0 && column >= 0 && fewer.At(column - row) >= row;
    };
    for (; !reaches(r, h - 1) && !reaches(r - 1, h); --r, --h) {
      if (reference_[r - 1] == hypothesis_[h - 1]) continue;
      ++errors.substitutions;
      --r;
      --h;
      return;
    }
    const bool inserted = reaches(r, h - 1);
    ++(inserted ? errors.insertions : errors.deletions);
    --(inserted ? h : r);
  }

  std::vector<int32_t> reference_;
  std::vector<int32_t> hypothesis_;
};

}  // namespace

WordErrors CountWordErrors(std::span<const std::string> reference, std::span<const std::string> hypothesis) {
  return EditTable(reference, hypothesis).Count();
}

void ErrorRate::Add(std::span<const std::string> reference, std::span<const std::string> hypothesis) {
  const WordErrors more = CountWordErrors(reference, hypothesis);
  errors.insertions += more.insertions;
  errors.deletions += more.deletions;
  errors.substitutions += more.substitutions;
  words += std::ssize(reference);
  ++sentences;
  if (more.Total() > 0) ++wrong_sentences;
}

std::string ErrorRate::Report() const {
  return fmt::format(
      "%WER {:.2f} [ {} / {}, {} ins, {} del, {} sub ]{}\n%SER {:.2f} [ {} / {} ]\n"
      "Scored {} sentences, {} not present in hyp.\n",
      Percent(errors.Total(), words), errors.Total(), words, errors.insertions, errors.deletions, errors.substitutions,
      absent_sentences > 0 ? " [PARTIAL]" : "", Percent(wrong_sentences, sentences), wrong_sentences, sentences,
      sentences, absent_sentences);
}

}  // namespace doppio::decoder
