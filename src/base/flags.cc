#include "base/flags.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <type_traits>

#include "base/byte-reader.h"
#include "base/error.h"
#include "base/text.h"
#include "base/utf8.h"

namespace doppio {
namespace {

bool ParseBool(std::string_view value) {
  const std::string lower = ToLower(value);
  if (lower == "true" || lower == "t" || lower == "1") return true;
  if (lower == "false" || lower == "f" || lower == "0") return false;
  Fail("'{}' is not a boolean{}; write true or false", Printable(value), NoteLookAlike(value));
}

std::string Show(bool value) { return value ? "true" : "false"; }
std::string Show(int32_t value) { return std::to_string(value); }
std::string Show(double value) { return fmt::format("{:g}", value); }
std::string Show(const std::string& value) { return fmt::format("\"{}\"", value); }

}  // namespace

Flag::Flag(Target target, std::string_view name, std::string_view help)
    : target_(target), name_(name), help_(help), default_(std::visit([](auto* x) { return Show(*x); }, target)) {}

Flag& Flag::AtLeast(double limit) {
  low_ = limit;
  return *this;
}

Flag& Flag::AtMost(double limit) {
  high_ = limit;
  return *this;
}

Flag& Flag::Above(double limit) {
  low_excluded_ = true;
  return AtLeast(limit);
}

Flag& Flag::Below(double limit) {
  high_excluded_ = true;
  return AtMost(limit);
}

Flag& Flag::OneOf(std::vector<std::string_view> choices) {
  choices_ = std::move(choices);
  return *this;
}

template <typename Number>
void Flag::SetNumber(Number& target, std::string_view value) const {
  const std::optional<Number> number = ParseNumber<Number>(value);
  if (!number || std::isnan(static_cast<double>(*number))) {
    const std::optional<std::string> odd = DescribeNonAscii(value);
    Fail("'{}' is not {}{}", Printable(value), std::is_integral_v<Number> ? "a valid integer" : "a number such as 0.5",
         odd ? ": it has " + *odd : "");
  }
  const double x = *number;
  if ((low_excluded_ ? x <= low_ : x < low_) || (high_excluded_ ? x >= high_ : x > high_)) {
    std::vector<std::string> limits;
    if (std::isfinite(low_)) limits.push_back(fmt::format("{} {}", low_excluded_ ? "above" : "at least", low_));
    if (std::isfinite(high_)) limits.push_back(fmt::format("{} {}", high_excluded_ ? "below" : "at most", high_));
    Fail("{} is out of range; it must be {}", value, Join(limits, " and "));
  }
  target = *number;
}

void Flag::Set(std::string_view value) {
  given_ = true;
  if (auto* const* target = std::get_if<bool*>(&target_)) **target = ParseBool(value);
  if (auto* const* target = std::get_if<int32_t*>(&target_)) SetNumber(**target, value);
  if (auto* const* target = std::get_if<float*>(&target_)) SetNumber(**target, value);
  if (auto* const* target = std::get_if<double*>(&target_)) SetNumber(**target, value);
  if (auto* const* target = std::get_if<std::string*>(&target_)) {
    if (!choices_.empty() && std::find(choices_.begin(), choices_.end(), value) == choices_.end()) {
      const std::vector<std::string> choices(choices_.begin(), choices_.end());
      Fail("'{}' is not one of {}{}.{}", Printable(value), Join(choices, ", "), NoteLookAlike(value),
           DidYouMean(value, choices_));
    }
    **target = value;
  }
}

std::string Flag::HelpLine() const {
  constexpr std::array<std::string_view, 5> kTypeNames{"bool", "int", "float", "double", "string"};
  return fmt::format("  --{:<25} : {} ({}, default = {})\n", name_, help_, kTypeNames[target_.index()], default_);
}

Flag& Flags::AddFlag(Flag::Target target, std::string_view name, std::string_view help) {
  flags_.remove_if([&](const Flag& flag) { return flag.name() == name; });
  return flags_.emplace_back(target, name, help);
}

void Flags::Ignore(std::string_view name, Value default_value) {
  std::visit([&](auto& value) { AddFlag(&value, name, "Accepted for Kaldi's scripts; has no effect"); },
             ignored_values_.emplace_back(std::move(default_value)));
}

void Flags::AfterParsing(std::function<void()> action) { after_parsing_.push_back(std::move(action)); }

bool Flags::Given(std::string_view name) const {
  return std::any_of(flags_.begin(), flags_.end(),
                     [&](const Flag& flag) { return flag.name() == name && flag.given(); });
}

std::string Flags::NameOf(std::string_view argument) {
  std::string name = ToLower(Trim(argument.substr(0, argument.find('='))));
  name.erase(0, name.find_first_not_of("- \t"));
  std::replace(name.begin(), name.end(), '_', '-');
  return name;
}

bool Flags::Knows(std::string_view word) const {
  return std::any_of(flags_.begin(), flags_.end(), [name = NameOf(word)](const Flag& f) { return f.name() == name; });
}

std::string Flags::Suggest(std::string_view word) const {
  std::vector<std::string> names;
  for (const Flag& flag : flags_) names.push_back("--" + flag.name());
  const std::string name = NameOf(word);
  return DidYouMean("--" + name.substr(0, name.find_first_of(" \t")),
                    std::vector<std::string_view>(names.begin(), names.end()));
}

void Flags::Apply(std::string_view argument) {
  const std::string name = NameOf(argument);
  const auto flag = std::find_if(flags_.begin(), flags_.end(), [&](const Flag& f) { return f.name() == name; });
  if (flag == flags_.end()) {
    if (SplitWords(name).size() > 1) {
      Fail("'{}' needs an '=' between the option and its value.{}", Printable(argument), Suggest(name));
    }
    Fail("unknown option --{}{}.{} See --help.", Printable(name), NoteLookAlike(argument), Suggest(name));
  }
  const size_t equals = argument.find('=');
  if (equals == std::string_view::npos && !flag->is_bool()) Fail("option --{0} needs a value: --{0}=...", name);
  WithContext("option --" + name,
              [&] { flag->Set(equals == std::string_view::npos ? "true" : Trim(argument.substr(equals + 1))); });
}

void Flags::ApplyLine(std::string_view line) {
  const std::string_view option = Trim(line);
  if (option.empty()) return;
  if (!option.starts_with("--")) {
    Fail("'{}' is not of the form --name=value{}.{}", Printable(option), NoteLookAlike(line), Suggest(option));
  }
  if (NameOf(option) == "config" && Knows(option)) Fail("an option file cannot name another; repeat --config instead");
  const std::vector<std::string_view> words = SplitWords(option);
  const auto is_option = [&](std::string_view word) { return word.starts_with("--") && Knows(word); };
  const bool has_command = option.find('|') != std::string_view::npos;  // With options of its own.
  if (!has_command && std::any_of(words.begin() + 1, words.end(), is_option)) {
    Fail("'{}': a line takes only one option", Printable(option, 200));
  }
  Apply(option);
}

void Flags::ApplyFile(const std::string& path) {
  ByteReader file(OpenFile(path), path);
  for (std::string line; file.ReadLine(line);) {
    WithContext(file.LineLocation(), [&] { ApplyLine(std::string_view(line).substr(0, line.find('#'))); });
  }
}

void Flags::Finish() {
  for (const std::function<void()>& action : after_parsing_) action();
}

}  // namespace doppio
