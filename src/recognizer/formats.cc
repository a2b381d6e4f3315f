#include "recognizer/formats.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/text.h"

namespace doppio::recognizer {
namespace {

std::string AsOneField(std::string name) {
  std::replace_if(name.begin(), name.end(), IsSpace, '_');
  return name;
}

double OffsetOf(const data::Utterance& utterance) { return utterance.segment ? utterance.segment->begin : 0; }

}  // namespace

std::string ToTextLine(const data::Utterance& utterance, const Result& result) {
  return fmt::format("{}{}{}\n", AsOneField(utterance.id), result.words.empty() ? "" : " ", result.Text());
}

std::string ToCtm(const data::Utterance& utterance, const Result& result) {
  const std::string name = AsOneField(utterance.segment ? utterance.audio.key : utterance.id);
  const int32_t channel = utterance.segment ? std::max(utterance.segment->channel, 0) + 1 : 1;
  std::string lines;
  for (const Word& word : result.words) {
    lines += fmt::format("{} {} {:.2f} {:.2f} {}\n", name, channel, OffsetOf(utterance) + word.begin,
                         word.end - word.begin, word.text);
  }
  return lines;
}

std::string ToJson(const data::Utterance& utterance, const Result& result) {
  using Json = nlohmann::ordered_json;
  const auto time = [&](double seconds) { return std::round(100 * (OffsetOf(utterance) + seconds)) / 100; };
  Json object{{"id", utterance.id}};
  if (utterance.segment) object["recording"] = utterance.audio.key;
  object["text"] = result.Text();
  object["words"] = Json::array();
  for (const Word& word : result.words) {
    object["words"].push_back({{"word", word.text}, {"start", time(word.begin)}, {"end", time(word.end)}});
  }
  return object.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace doppio::recognizer
