// Options in Kaldi's form, --name=value, on a command line or in a file. A variable's initial value is its default.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <list>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace doppio {

class Flag {
 public:
  using Target = std::variant<bool*, int32_t*, float*, double*, std::string*>;

  Flag(Target target, std::string_view name, std::string_view help);

  // Limits on a value that the user gives. The default is not checked, so it may stand for "unset".
  Flag& AtLeast(double limit);
  Flag& AtMost(double limit);
  Flag& Above(double limit);
  Flag& Below(double limit);
  Flag& Positive() { return Above(0); }
  Flag& Between(double low, double high) { return AtLeast(low).AtMost(high); }
  Flag& OneOf(std::vector<std::string_view> choices);

  const std::string& name() const { return name_; }
  bool is_bool() const { return std::holds_alternative<bool*>(target_); }
  bool given() const { return given_; }

  // Parses, checks and stores a value.
  void Set(std::string_view value);

  std::string HelpLine() const;

 private:
  template <typename Number>
  void SetNumber(Number& target, std::string_view value) const;

  Target target_;
  std::string name_;
  std::string help_;
  std::string default_;
  double low_ = -std::numeric_limits<double>::infinity();
  double high_ = std::numeric_limits<double>::infinity();
  bool low_excluded_ = false;
  bool high_excluded_ = false;
  std::vector<std::string_view> choices_;
  bool given_ = false;
};

class Flags {
 public:
  // The variable must live until parsing is over. Declaring a name again replaces the earlier declaration.
  template <typename T>
  Flag& Add(T& variable, std::string_view name, std::string_view help) {
    return AddFlag(&variable, name, help);
  }

  // A flag of Kaldi's that means nothing here. Its value is checked for type and dropped.
  using Value = std::variant<bool, int32_t, float, double, std::string>;
  void Ignore(std::string_view name, Value default_value);

  // Runs once all options have their values: the place for checks that involve several.
  void AfterParsing(std::function<void()> action);

  // Whether the user set this option.
  bool Given(std::string_view name) const;

  // Applies one "--name=value" or "--name".
  void Apply(std::string_view argument);

  // Applies a file of options, one to a line.
  void ApplyFile(const std::string& path);

  // Runs the AfterParsing actions.
  void Finish();

  // In lower case, with '-' for '_', without the dashes in front and the value.
  static std::string NameOf(std::string_view argument);

 protected:
  const std::list<Flag>& flags() const { return flags_; }

  // Whether the word is one of the options, apart from its dashes and value.
  bool Knows(std::string_view word) const;

  // " Did you mean '--name'?" for a word that was meant as an option, or "".
  std::string Suggest(std::string_view word) const;

 private:
  void ApplyLine(std::string_view line);
  Flag& AddFlag(Flag::Target target, std::string_view name, std::string_view help);

  std::list<Flag> flags_;
  std::list<Value> ignored_values_;
  std::vector<std::function<void()>> after_parsing_;
};

}  // namespace doppio
