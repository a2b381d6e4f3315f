#include "api/vosk/texts.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>
#include <span>

namespace doppio::api::vosk {
namespace {

using nlohmann::json;

// Arrays stay on their line, but count toward the indentation of the objects in them.
std::string LaidOut(const json& value, int depth = 1) {
  if (value.is_number_float()) return fmt::format("{:.6f}", value.get<double>());
  if (value.is_primitive()) return value.dump(-1, ' ', false, json::error_handler_t::replace);
  std::vector<std::string> parts;
  for (const auto& item : value.items()) {
    const std::string key = value.is_object() ? fmt::format("{:{}}\"{}\" : ", "", 2 * depth, item.key()) : "";
    parts.push_back(key + LaidOut(item.value(), depth + 1));
  }
  if (value.is_array()) return fmt::format("[{}]", fmt::join(parts, ", "));
  return fmt::format("{{\n{}\n{:{}}}}", fmt::join(parts, ",\n"), "", 2 * depth - 2);
}

void AddWords(const DoppioResult& result, const char* key, bool with_confidence, double offset, json& object) {
  for (const DoppioWord& word : std::span(result.words, result.num_words)) {
    json entry{{"word", word.text}, {"start", word.begin + offset}, {"end", word.end + offset}};
    if (with_confidence) entry["conf"] = word.confidence;
    object[key].push_back(std::move(entry));
  }
}

std::string AsXmlText(std::string_view text) {
  std::string escaped;
  for (const char c : text) escaped += c == '&' ? "&amp;" : c == '<' ? "&lt;" : c == '>' ? "&gt;" : std::string(1, c);
  return escaped;
}

std::string Nlsml(std::span<const DoppioResult* const> readings) {
  std::string text = "<?xml version=\"1.0\"?>\n<result grammar=\"default\">\n";
  for (const DoppioResult* reading : readings) {
    text += fmt::format(
        "<interpretation grammar=\"default\" confidence=\"{0:g}\">\n<input mode=\"speech\">{1}</input>\n"
        "<instance>{1}</instance>\n</interpretation>\n",
        0 - reading->cost, AsXmlText(reading->text));
  }
  return text + "</result>\n";
}

}  // namespace

std::string ResultText(const DoppioResult& result, const Format& format) {
  json object;
  if (!format.alternatives) {
    object["text"] = result.text;
    if (format.words) AddWords(result, "result", true, format.offset, object);
    if (result.speaker_dim > 0) {
      object["spk"] = std::vector(result.speaker, result.speaker + result.speaker_dim);
      object["spk_frames"] = result.speaker_frames;
    }
    return LaidOut(object);
  }
  const DoppioResult* const only = &result;
  const auto readings =
      result.num_alternatives > 0 ? std::span(result.alternatives, result.num_alternatives) : std::span(&only, 1);
  if (format.nlsml) return Nlsml(readings);
  for (const DoppioResult* reading : readings) {
    json entry{{"text", reading->text}, {"confidence", 0 - reading->cost}};
    if (format.words) AddWords(*reading, "result", false, format.offset, entry);
    object["alternatives"].push_back(std::move(entry));
  }
  return LaidOut(object);
}

std::string PartialText(const DoppioResult& result, const Format& format) {
  json object{{"partial", result.text}};
  if (format.partial_words) AddWords(result, "partial_result", true, format.offset, object);
  return LaidOut(object);
}

std::string EmptyText(const Format& format) {
  if (!format.alternatives) return R"({"text": ""})";
  if (!format.nlsml) return R"({"alternatives" : [{"text": "", "confidence" : 1.0}] })";
  return "<?xml version=\"1.0\"?>\n<result grammar=\"default\">\n<interpretation confidence=\"1.0\">\n<instance/>\n"
         "<input><noinput/></input>\n</interpretation>\n</result>\n";
}

std::vector<std::string> ParseGrammar(const char* text) {
  try {
    return json::parse(text).get<std::vector<std::string>>();
  } catch (const json::exception& error) {
    throw std::invalid_argument(fmt::format("a grammar is a JSON array of phrases: {:.200}", error.what()));
  }
}

}  // namespace doppio::api::vosk
