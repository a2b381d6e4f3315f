// Copies examples to one or more tables, changing them on the way.
//
// An example type Eg takes part by having, in namespace train:
//   void ScaleOutput(Eg&, float weight);             both act on the output called "output"
//   void RenameOutput(Eg&, const std::string& name);
#pragma once

#include <optional>
#include <span>
#include <string>

#include "base/random.h"
#include "nnet3bin/common/tool.h"
#include "nnet3bin/egs/many-tables.h"
#include "train/egs/edit.h"

namespace doppio::nnet3bin {

struct CopyEgsOptions {
  bool random = false;
  int32_t srand = 0;
  float keep_proportion = 1;
  train::FrameEdits frames;
  std::string weights;
  std::string outputs;
};

void Declare(CommandLine& cli, CopyEgsOptions& options);

// The part of copying that does not depend on the type of example.
class CopyPlanner {
 public:
  struct Plan {
    int32_t copies = 0;
    std::optional<float> weight;
    std::optional<std::string> output_name;
  };

  CopyPlanner(const CopyEgsOptions& options, const std::string& rspecifier, size_t num_writers);

  Plan PlanFor(const std::string& key);
  size_t NextWriter();
  Random& random() { return random_; }
  void Finish();

 private:
  CopyEgsOptions options_;
  size_t num_writers_;
  Random random_;
  Tally tally_;
  int64_t written_ = 0;
  std::optional<io::TableLookup<float>> weights_;
  std::optional<io::TableLookup<std::string>> outputs_;
};

// edit(Eg&, Random&) applies the shift and the contexts to each copy, and returns false to drop it.
template <typename Eg, typename Edit>
void CopyExamples(const CopyEgsOptions& options, const std::string& rspecifier,
                  std::span<const std::string> wspecifiers, const Edit& edit) {
  using train::RenameOutput;
  using train::ScaleOutput;
  auto writers = OpenManyTables<Eg>(wspecifiers);
  CopyPlanner planner(options, rspecifier, writers.size());
  const std::string where = rspecifier + ": example";
  for (io::TableEntry<Eg>& entry : io::TableReader<Eg>(rspecifier)) {
    const CopyPlanner::Plan plan = planner.PlanFor(entry.key);
    for (int32_t copy = 1; copy <= plan.copies; ++copy) {
      Eg example = copy < plan.copies ? entry.value : std::move(entry.value);
      const bool kept = WithContext(where, entry.key, [&] {
        if (!edit(example, planner.random())) return false;
        if (plan.weight) ScaleOutput(example, *plan.weight);
        if (plan.output_name) RenameOutput(example, *plan.output_name);
        return true;
      });
      if (kept) writers[planner.NextWriter()].Write(entry.key, example);
    }
  }
  planner.Finish();
  for (io::TableWriter<Eg>& writer : writers) writer.Commit();
}

}  // namespace doppio::nnet3bin
