#include "recognizer/text/lines.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"

namespace doppio::recognizer {
namespace {

std::string AsOneField(std::string name) {
  std::replace_if(name.begin(), name.end(), IsSpace, '_');
  return name;
}

// Only values go through the library, since a tree of the words of a long recording would be ten times their size.
std::string Json(const nlohmann::json& value) {
  return value.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string Rounded(double value, double steps) { return Json(std::round(steps * value) / steps); }

void AppendWords(std::string& text, std::string_view key, const std::vector<Word>& words, bool confidences) {
  text += fmt::format(R"(,"{}s":[)", key);
  for (const Word& word : words) {
    text += fmt::format(R"({}{{"{}":{},"start":{},"end":{})", &word != words.data() ? "," : "", key, Json(word.text),
                        Rounded(word.begin, 100), Rounded(word.end, 100));
    text += confidences ? fmt::format(R"(,"conf":{}}})", Rounded(word.confidence, 1000)) : "}";
  }
  text += ']';
}

}  // namespace

std::string ToText(const Passage& passage) {
  const std::string id = AsOneField(passage.id) + (passage.names_channel ? fmt::format("-{}", passage.channel) : "");
  const auto line = [&](const std::string& suffix, const Hypothesis& hypothesis) {
    return fmt::format("{}{}{}{}\n", id, suffix, hypothesis.words.empty() ? "" : " ", hypothesis.Text());
  };
  const std::vector<Hypothesis>& alternatives = passage.result.alternatives;
  std::string lines = alternatives.empty() ? line("", passage.result) : "";
  for (size_t i = 0; i < alternatives.size(); ++i) lines += line(fmt::format("-{}", i + 1), alternatives[i]);
  return lines;
}

std::string ToCtm(std::span<const Passage> passages, bool confidences) {
  std::vector<std::pair<const Word*, const Passage*>> words;
  for (const Passage& passage : passages) {
    for (const Word& word : passage.result.words) words.emplace_back(&word, &passage);
  }
  if (passages[0].names_channel)
    std::stable_sort(words.begin(), words.end(),
                     [](const auto& a, const auto& b) { return a.first->begin < b.first->begin; });
  std::string lines;
  for (const auto& [word, passage] : words) {
    const double begin = std::round(100 * word->begin) / 100;
    lines += fmt::format("{} {} {:.2f} {:.2f} {}", AsOneField(passage->source()), passage->channel, begin,
                         std::round(100 * word->end) / 100 - begin, word->text);
    lines += confidences ? fmt::format(" {:.2f}\n", word->confidence) : "\n";
  }
  return lines;
}

std::string ToJson(const Passage& passage) {
  std::string text = R"({"id":)" + Json(passage.id);
  if (!passage.recording.empty()) text += R"(,"recording":)" + Json(passage.recording);
  if (passage.names_channel) text += R"(,"channel":)" + Json(passage.channel);
  text += R"(,"text":)" + Json(passage.result.Text());
  AppendWords(text, "word", passage.result.words, true);
  if (!passage.phones.empty()) AppendWords(text, "phone", passage.phones, false);
  const std::vector<Hypothesis>& alternatives = passage.result.alternatives;
  for (const Hypothesis& alternative : alternatives) {
    text +=
        fmt::format(R"({}{{"text":{},"cost":{})", &alternative != alternatives.data() ? "," : R"(,"alternatives":[)",
                    Json(alternative.Text()), Rounded(alternative.cost, 1000));
    AppendWords(text, "word", alternative.words, false);
    text += '}';
  }
  text += alternatives.empty() ? "}\n" : "]}\n";
  return text;
}

std::string PartialToJson(const Hypothesis& partial) { return R"({"partial":)" + Json(partial.Text()) + "}\n"; }

}  // namespace doppio::recognizer
