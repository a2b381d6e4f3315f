#include "decoder/word-errors.h"

#include <fmt/core.h>

#include <utility>
#include <vector>

namespace doppio::decoder {
namespace {

double Percent(int64_t part, int64_t whole) {
  return part == 0 ? 0 : 100.0 * static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace

WordErrors CountWordErrors(std::span<const std::string> reference, std::span<const std::string> hypothesis) {
  std::vector<WordErrors> row(reference.size() + 1);  // Against each start of the reference.
  for (int64_t r = 0; r < std::ssize(row); ++r) row[r].deletions = r;
  for (const std::string& word : hypothesis) {
    WordErrors diagonal = row[0];
    ++row[0].insertions;
    for (size_t r = 1; r < row.size(); ++r) {
      WordErrors best = row[r];
      ++best.insertions;
      if (row[r - 1].Total() + 1 < best.Total()) {
        best = row[r - 1];
        ++best.deletions;
      }
      if (word != reference[r - 1]) ++diagonal.substitutions;
      if (diagonal.Total() < best.Total()) best = diagonal;
      diagonal = std::exchange(row[r], best);
    }
  }
  return row.back();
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
