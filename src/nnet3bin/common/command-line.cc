#include "nnet3bin/common/command-line.h"

#include <cstdio>

#include "base/error.h"
#include "base/text.h"
#include "base/version.h"

namespace doppio::nnet3bin {
namespace {

bool IsStandard(std::string_view name) {
  return name == "config" || name == "help" || name == "print-args" || name == "verbose" || name == "version";
}

}  // namespace

CommandLine::CommandLine(std::vector<std::string> arguments, Context& context)
    : arguments_(std::move(arguments)), context_(context) {
  Add(config_, "config", "File of options, one to a line; may be repeated, and the command line overrides it");
  Add(help_, "help", "Print this text");
  Add(print_args_, "print-args", "Echo the command line to standard error");
  Add(context.verbosity, "verbose", "Log more, the higher it is");
  Add(version_, "version", "Print Doppio's version");
}

void CommandLine::Usage(std::string_view description, std::string_view example) {
  description_ = description;
  example_ = example;
}

std::vector<std::string> CommandLine::ParseBetween(size_t least, size_t most, std::string_view synopsis) {
  const auto options = arguments_.begin() + 1;
  const auto options_end = std::find_if(options, arguments_.end(), [](const std::string& argument) {
    return !argument.starts_with("--") || argument == "--";
  });
  const bool has_separator = options_end != arguments_.end() && *options_end == "--";
  std::vector<std::string> positional(options_end + (has_separator ? 1 : 0), arguments_.end());

  for (auto option = options; option != options_end; ++option) {
    if (NameOf(*option) != "config") continue;
    Apply(*option);
    if (!config_.empty()) ApplyFile(std::string(config_));
  }
  for (auto option = options; option != options_end; ++option) Apply(*option);

  if (help_ || version_) {
    if (help_) PrintUsage(synopsis);
    if (version_) fmt::print("Doppio {}\n", Version());
    throw ExitRequest{0};
  }
  if (print_args_) EchoArguments();
  if (positional.size() < least || positional.size() > most) {
    RefuseStrayOptions(positional);
    if (!positional.empty()) {
      FailNothingDone("{} arguments were given, but the usage is: {} [options] {}. See --help.", positional.size(),
                      arguments_[0], synopsis);
    }
    PrintUsage(synopsis);
    throw ExitRequest{1};
  }
  if (!has_separator) RefuseStrayOptions(positional);
  Finish();
  return positional;
}

// Explains a wrong number of arguments where the cause is an option that was not recognised as one.
void CommandLine::RefuseStrayOptions(const std::vector<std::string>& positional) const {
  for (const std::string& argument : positional) {
    if (argument.size() > 2 && argument.starts_with("--")) {
      Fail("option '{}' comes after the argument '{}'; options must come first", Printable(argument),
           Printable(positional.front()));
    }
    if (argument.starts_with('-') && Knows(argument)) {
      Fail("'{}' has one hyphen, and an option has two.{}", Printable(argument), Suggest(argument));
    }
    if (argument.starts_with("\u2013") || argument.starts_with("\u2014") || argument.starts_with("\u2212")) {
      Fail("'{}' begins with {}; an option begins with two plain hyphens", Printable(argument),
           DescribeNonAscii(argument).value_or(""));
    }
  }
}

void CommandLine::PrintUsage(std::string_view synopsis) const {
  std::vector<std::string> own;
  std::vector<std::string> standard;
  for (const Flag& flag : flags()) (IsStandard(flag.name()) ? standard : own).push_back(flag.HelpLine());
  std::sort(own.begin(), own.end());
  const std::string_view name = std::string_view(arguments_[0]).substr(arguments_[0].find_last_of('/') + 1);
  fmt::print(stderr, "\n{}\n\nUsage:   {} [options] {}\nExample: {}\n\n", description_, name, synopsis, example_);
  if (!own.empty()) fmt::print(stderr, "Options:\n{}\n", Join(own, ""));
  fmt::print(stderr, "Standard options:\n{}\n", Join(standard, ""));
}

void CommandLine::EchoArguments() const {
  std::string line;
  for (const std::string& argument : arguments_) line += ShellQuote(argument) + " ";
  fmt::print(stderr, "{}\n", line);
}

}  // namespace doppio::nnet3bin
