// Prints the median time to plan a training step of a new shape: time-planner <model>

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <vector>

#include "nnet3/model/raw-model.h"
#include "nnet3/plan/plan.h"
#include "nnet3/plan/time-context.h"

int main(int argc, char** argv) {
  using namespace doppio;
  if (argc != 2) return 1;
  const Nnet nnet = ReadNnet(argv[1]);
  const nnet3::TimeContext context = nnet3::ComputeContext(nnet);
  std::vector<double> times;
  for (int32_t outputs = 30; outputs <= 70; ++outputs) {
    const nnet3::Request request{
        .inputs = {{"input", nnet3::Times(-context.left, context.left + 3 * outputs + context.right)}},
        .outputs = {{"output", nnet3::Times(0, outputs, 3), true}},
        .gradient = true};
    const auto start = std::chrono::steady_clock::now();
    nnet3::MakePlan(nnet, request, 64);
    times.push_back(std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
  }
  std::sort(times.begin(), times.end());
  fmt::print("{:.2f} ms\n", times[times.size() / 2]);
}
