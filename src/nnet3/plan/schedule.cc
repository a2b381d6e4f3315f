// Orders the work. A node outside any cycle is one step. In a recurrence, each frame gets a level one above those of
// the frames it reads, and a node's consecutive frames of one level are a step: a delay of 3 runs 3 frames at a time.

#include <algorithm>
#include <tuple>

#include "base/error.h"
#include "nnet3/plan/draft.h"

namespace doppio::nnet3 {
namespace {

struct Cell {
  int32_t level = 0;
  int32_t instance = 0;
  int32_t frame = 0;
  int32_t waiting = 0;  // Readings of cells that have no level yet.
  std::vector<int32_t> readers;
};

std::vector<Cell> MakeCells(const Draft& draft, const std::vector<int32_t>& instances) {
  std::vector<Cell> cells;
  std::vector<int32_t> first_cell(draft.work.size(), -1);
  for (const int32_t instance : instances) {
    first_cell[instance] = static_cast<int32_t>(cells.size());
    for (int32_t frame = 0; frame < draft.FramesOf(instance); ++frame) cells.push_back({0, instance, frame});
  }
  const auto link = [&](int32_t instance, const Term& term) {
    if (term.source < 0 || first_cell[term.source] < 0) return;
    for (int32_t frame = 0; frame < std::ssize(term.frames); ++frame) {
      if (term.frames[frame] == kAbsent) continue;
      cells[first_cell[term.source] + term.frames[frame]].readers.push_back(first_cell[instance] + frame);
      ++cells[first_cell[instance] + frame].waiting;
    }
  };
  for (const int32_t instance : instances) {
    for (const Operand& piece : draft.Pieces(instance, draft.plan.tracks[instance].times)) {
      for (const Operand::Part& part : piece.parts) {
        for (const Term& term : part.terms) link(instance, term);
      }
    }
  }
  return cells;
}

void ScheduleRecurrence(Draft& draft, const std::vector<int32_t>& instances) {
  std::vector<Cell> cells = MakeCells(draft, instances);
  std::vector<int32_t> ready;
  for (int32_t i = 0; i < std::ssize(cells); ++i) {
    if (cells[i].waiting == 0) ready.push_back(i);
  }
  while (!ready.empty()) {
    const Cell& cell = cells[ready.back()];
    ready.pop_back();
    for (const int32_t reader : cell.readers) {
      cells[reader].level = std::max(cells[reader].level, cell.level + 1);
      if (--cells[reader].waiting == 0) ready.push_back(reader);
    }
  }
  std::stable_sort(cells.begin(), cells.end(), [](const Cell& a, const Cell& b) { return a.level < b.level; });
  const Cell* previous = nullptr;
  for (const Cell& cell : cells) {
    if (cell.waiting > 0) {
      Fail("{} is in a cycle whose time offsets cancel, so a frame depends on itself",
           Describe(draft.NodeOf(cell.instance)));
    }
    if (previous != nullptr && std::tuple(previous->level, previous->instance, previous->frame + 1) ==
                                   std::tuple(cell.level, cell.instance, cell.frame)) {
      ++draft.steps.back().rows.count;
    } else {
      draft.steps.push_back({{cell.instance, cell.frame, 1}, true});
    }
    previous = &cell;
  }
}

}  // namespace

void ScheduleSteps(Draft& draft) {
  for (const Stage& stage : draft.nnet.stages()) {
    std::vector<int32_t> instances;
    for (const int32_t node : stage.nodes) {
      if (draft.nnet.nodes()[node].kind == Node::Kind::kInput) continue;
      for (const int32_t instance : draft.frames.InstancesOf(node)) {
        if (draft.FramesOf(instance) > 0 && !draft.work[instance].absorbed) instances.push_back(instance);
      }
    }
    if (stage.recurrent) {
      ScheduleRecurrence(draft, instances);
    } else {
      for (const int32_t instance : instances) draft.steps.push_back({{instance, 0, draft.FramesOf(instance)}});
    }
  }
}

}  // namespace doppio::nnet3
