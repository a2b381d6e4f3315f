#include "nnet3/component/fields.h"

#include <algorithm>
#include <cmath>
#include <type_traits>

#include "base/error.h"
#include "base/text.h"

namespace doppio {
namespace {

using IntList = std::vector<int32_t>;

template <typename T, typename... Candidates>
constexpr bool kIsOneOf = (std::is_same_v<T, Candidates> || ...);

}  // namespace

void Field::Parse(const ConfigLine& line) {
  given_ = !key_.empty() && line.Find(key_) != nullptr;
  if (!given_ && !required_) return;
  std::visit(
      [&]<typename T>(T* value) {
        if constexpr (std::is_same_v<T, std::string>) *value = line.Get(key_);
        if constexpr (kIsOneOf<T, int32_t, float, bool, IntList>) *value = line.GetAs<T>(key_);
      },
      target_);
}

void Field::ReadValueFrom(Reader& in) {
  given_ = true;
  std::visit(
      [&]<typename T>(T* value) {
        if constexpr (std::is_same_v<T, std::string>) {
          *value = in.ReadToken();
        } else if constexpr (std::is_same_v<T, IntList>) {
          *value = in.ReadIntList();
        } else if constexpr (std::is_same_v<T, bool>) {
          *value = bare_ || in.ReadBool();
        } else if constexpr (std::is_same_v<T, CustomValue>) {
          value->ReadFrom(in);
        } else {
          Read(in, *value);
        }
      },
      target_);
}

std::string Field::ValueText() const {
  return std::visit(
      []<typename T>(const T* value) -> std::string {
        constexpr size_t kLongestList = 16;
        if constexpr (kIsOneOf<T, float, double>) return fmt::format("{:g}", *value);
        if constexpr (kIsOneOf<T, int32_t, bool>) return fmt::format("{}", *value);
        if constexpr (std::is_same_v<T, std::string>) return Printable(*value);
        if constexpr (std::is_same_v<T, IntList>) {
          if (value->size() <= kLongestList) return Join(*value, ",");
          return Join(std::span(*value).first(kLongestList), ",") + ",...";
        }
        return "";
      },
      target_);
}

void Field::Check() {
  if (!given_) {
    if (default_source_ != nullptr) *std::get<int32_t*>(target_) = *default_source_;
    return;
  }
  const std::string_view name = key_.empty() ? token_ : key_;
  const auto check_number = [&](double x) {
    if ((low_excluded_ ? x > low_ : x >= low_) && x <= high_) return;
    Fail("{}={} is out of range; it must be {} {}{}", name, ValueText(), low_excluded_ ? "above" : "at least", low_,
         std::isfinite(high_) ? fmt::format(" and at most {}", high_) : "");
  };
  std::visit(
      [&]<typename T>(const T* value) {
        if constexpr (kIsOneOf<T, int32_t, float, double>) {
          if (!std::isfinite(static_cast<double>(*value))) Fail("{} is NaN or infinite", name);
          check_number(*value);
        }
        if constexpr (std::is_same_v<T, IntList>) std::for_each(value->begin(), value->end(), check_number);
        if constexpr (std::is_same_v<T, std::string>) {
          if (choices_.empty() || std::find(choices_.begin(), choices_.end(), *value) != choices_.end()) return;
          const std::vector<std::string> choices(choices_.begin(), choices_.end());
          Fail("{}={} is not one of {}.{}", name, ValueText(), Join(choices, ", "), DidYouMean(*value, choices_));
        }
      },
      target_);
  if (multiple_ != nullptr && *multiple_ % *std::get<int32_t*>(target_) != 0) {
    Fail("{}={} must divide {}", name, ValueText(), *multiple_);
  }
}

void Fields::Parse(const ConfigLine& line, std::span<const std::string> others) {
  std::vector<std::string_view> keys{"name", "type"};
  keys.insert(keys.end(), others.begin(), others.end());
  std::vector<std::string_view> required;
  for (const Field& field : fields_) {
    if (!field.key_.empty()) keys.push_back(field.key_);
    if (!field.key_.empty() && field.required_) required.push_back(field.key_);
  }
  line.AllowOnly(keys, required);
  for (Field& field : fields_) field.Parse(line);
  for (Field& field : fields_) field.Check();
}

void Fields::Read(Reader& in, std::string_view type) {
  const std::string closing = fmt::format("</{}>", type);
  const std::string old_closing = fmt::format("<{}>", type);  // Old files close some types without the slash.
  for (std::string token = in.PeekToken(); token != closing && token != old_closing; token = in.PeekToken()) {
    auto field = std::find_if(fields_.begin(), fields_.end(), [&](const Field& f) {
      return !token.empty() && (f.token_ == token || f.old_token_ == token);
    });
    if (field == fields_.end()) in.Unexpected(fmt::format("a field of {}", type));
    in.ReadToken();
    do {
      field->ReadValueFrom(in);
    } while (++field != fields_.end() && field->token_ == kSameToken);
  }
  in.ReadToken();
  for (Field& field : fields_) {
    const bool expected = !field.token_.empty() && field.token_ != kSameToken && !field.may_be_absent_;
    if (expected && !field.given_) Fail("the field {} is missing", field.token_);
    field.Check();
  }
}

void Fields::Write(Writer& out, std::string_view type) const {
  out.WriteToken(fmt::format("<{}>", type));
  for (const Field& field : fields_) {
    if (field.token_.empty() || !field.written_) continue;
    if (field.token_ != kSameToken) out.WriteToken(field.token_);
    if (field.bare_) continue;
    std::visit(
        [&]<typename T>(const T* value) {
          if constexpr (std::is_same_v<T, std::string>) {
            out.WriteToken(*value);
          } else if constexpr (std::is_same_v<T, IntList>) {
            out.WriteIntList(*value);
          } else if constexpr (std::is_same_v<T, CustomValue>) {
            value->WriteTo(out);
          } else {
            WriteObjectTo(out, *value);
          }
        },
        field.target_);
  }
  out.WriteToken(fmt::format("</{}>", type));
}

bool Fields::Given(std::string_view key_or_token) const {
  return std::any_of(fields_.begin(), fields_.end(), [&](const Field& field) {
    return field.given_ && (field.key_ == key_or_token || field.token_ == key_or_token);
  });
}

std::string Fields::ValueText(std::string_view key_or_token) const {
  for (const Field& field : fields_) {
    if (field.key_ == key_or_token || field.token_ == key_or_token) return field.ValueText();
  }
  Fail("no field is declared as '{}'", key_or_token);
}

std::string Fields::Describe() const {
  std::string text;
  for (const Field& field : fields_) {
    if (field.key_.empty() || field.token_.empty() || !field.written_) continue;
    text += fmt::format(", {}={}", field.key_, field.ValueText());
  }
  return text;
}

std::vector<KeyDescription> Fields::Keys() const {
  std::vector<KeyDescription> keys;
  for (const Field& field : fields_) {
    if (field.key_.empty()) continue;
    std::string value = field.ValueText();
    const bool zero_is_invalid = field.low_ > 0 || (field.low_ == 0 && field.low_excluded_);
    if ((value == "0" && zero_is_invalid) || field.help_.find("by default") != std::string_view::npos) value.clear();
    for (const Field& source : fields_) {
      const auto* number = std::get_if<int32_t*>(&source.target_);
      if (number != nullptr && *number == field.default_source_ && !source.key_.empty()) value = source.key_;
    }
    keys.push_back({std::string(field.key_), field.required_ ? "required" : value, std::string(field.help_)});
  }
  return keys;
}

}  // namespace doppio
