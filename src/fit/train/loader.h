// Turns planned minibatches into examples, in background threads.
#pragma once

#include <condition_variable>
#include <exception>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

#include "base/pinned.h"
#include "fit/data/augmenter.h"
#include "fit/train/targets.h"
#include "nnet3/plan/time-context.h"
#include "train/chain/chain-example.h"

namespace doppio::fit {

// All that it takes to make an example. Several threads may use it.
struct ExampleMaker {
  const EpochPlanner& planner;
  const Augmenter& augmenter;
  const Supervisor& supervisor;
  data::IvectorLookup& ivectors;
  nnet3::TimeContext context;
  int32_t frame_subsampling_factor;

  // It has no outputs if all of the items have been lost.
  train::ChainExample Make(std::span<const Item> items, const PlannedMinibatch& planned,
                           data::UtteranceReader& reader) const;
};

// The examples come in the order of the plan, and only a few are held at a time.
class Loader : Pinned {
 public:
  // All arguments must outlive this.
  Loader(const ExampleMaker& maker, std::span<const Item> items, std::span<const PlannedMinibatch> plan, int threads);
  ~Loader();

  // Once for each planned minibatch. An Error in making it comes out here.
  train::ChainExample Next();

  // The processor time that went into the examples taken so far.
  double cpu_seconds() const { return cpu_seconds_; }

 private:
  struct Result {
    train::ChainExample example;
    std::exception_ptr failure;
    double cpu_seconds = 0;
  };

  void Work();
  void Stop();

  const ExampleMaker& maker_;
  std::span<const Item> items_;
  std::span<const PlannedMinibatch> plan_;
  size_t lookahead_;
  double cpu_seconds_ = 0;

  std::mutex mutex_;
  std::condition_variable changed_;
  size_t started_ = 0;
  size_t taken_ = 0;
  bool stopping_ = false;
  std::map<size_t, Result> ready_;
  std::vector<std::thread> threads_;
};

}  // namespace doppio::fit
