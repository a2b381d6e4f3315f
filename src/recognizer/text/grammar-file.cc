#include "recognizer/text/grammar-file.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"
#include "io/file.h"
#include "io/folders.h"

namespace doppio::recognizer {
namespace {

// A list of phrases may begin with [unk].
bool IsArray(std::string_view text) {
  text = Trim(text);
  return text.starts_with('[') && Trim(text.substr(1)).find_first_of("\"]") == 0;
}

}  // namespace

std::vector<std::string> ReadPhrases(const std::string& grammar) {
  std::vector<std::string> lines;
  const bool in_line = Trim(grammar).starts_with('[') && !io::PathExists(grammar);
  if (!in_line) ForEachLine(grammar, [&](std::string_view line) { lines.emplace_back(line); });
  const std::string text = in_line ? grammar : Join(lines, "\n");
  if (!in_line && !IsArray(text)) return lines;
  try {
    return nlohmann::json::parse(text).get<std::vector<std::string>>();
  } catch (const nlohmann::json::exception& error) {
    Fail("{}: expected a JSON array of phrases: {}", Printable(grammar), Printable(error.what(), 200));
  }
}

}  // namespace doppio::recognizer
