#include "nnet3/plan/flags.h"

#include <algorithm>
#include <limits>
#include <memory>

#include "base/log.h"

namespace doppio {
namespace {

void ReportTimes(std::string_view title, const std::map<std::string, double>& times) {
  std::vector<std::pair<double, std::string>> sorted;
  double total = 0;
  for (const auto& [name, seconds] : times) {
    sorted.emplace_back(seconds, name);
    total += seconds;
  }
  std::sort(sorted.rbegin(), sorted.rend());
  std::string text;
  for (const auto& [seconds, name] : sorted)
    text += fmt::format("\n{:9.3f} s {:5.1f}%  {}", seconds, 100 * seconds / total, name);
  Log("Time by {}, {:.3f} s in all:{}", title, total, text);
}

}  // namespace

void IgnoreCompilerFlags(Flags& flags, bool compiler) {
  for (const std::string_view name : {"optimize", "consolidate-model-update", "propagate-in-place", "backprop-in-place",
                                      "optimize-row-ops", "split-row-ops", "snip-row-ops", "extend-matrices",
                                      "convert-addition", "remove-assignments", "allow-left-merge", "allow-right-merge",
                                      "initialize-undefined", "move-sizing-commands", "allocate-from-other"}) {
    flags.Ignore(fmt::format("optimization.{}", name), true);
  }
  flags.Ignore("optimization.memory-compression-level", 1);
  flags.Ignore("optimization.min-deriv-time", std::numeric_limits<int32_t>::min());
  flags.Ignore("optimization.max-deriv-time", std::numeric_limits<int32_t>::max());
  flags.Ignore("optimization.max-deriv-time-relative", std::numeric_limits<int32_t>::max());
  flags.Ignore("computation.debug", false);
  if (!compiler) return;
  flags.Ignore("compiler.cache-capacity", 64);
  flags.Ignore("compiler.use-shortcut", true);
}

void Profiler::Declare(Flags& flags) {
  flags.Add(enabled_, "profile", "Log the time by kind of kernel and by component");
}

void Profiler::Report() const {
  if (!enabled_) return;
  std::map<std::string, double> by_kind;
  std::map<std::string, double> by_subject;
  for (const auto& [key, seconds] : profile_) {
    by_kind[key.first] += seconds;
    by_subject[key.second.empty() ? key.first : key.second + " " + key.first] += seconds;
  }
  ReportTimes("kernel", by_kind);
  ReportTimes("component", by_subject);
}

void IgnoreCompilerCache(Flags& flags, const std::string& name) {
  auto file = std::make_shared<std::string>();
  flags.Add(*file, name, "Ignored with a warning: planning is quick, and needs no cache");
  flags.AfterParsing([file] {
    if (!file->empty()) Warn("Ignoring the compilation cache {}: Doppio needs none", *file);
  });
}

}  // namespace doppio
