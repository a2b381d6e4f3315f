#include "nnet3bin/train/training-flags.h"

#include "nnet3bin/common/context-flags.h"
#include "nnet3bin/common/network-flags.h"

namespace doppio::nnet3bin {

void Declare(CommandLine& cli, TrainerOptions& options) {
  Declare(cli, options.distributed);
  AddDeviceFlags(cli);
  RefuseInt8(cli);
  recognizer::IgnoreCompilerFlags(cli, true);
  cli.Add(options.seed, "srand", "Seed of masks and other random choices");
  cli.Add(options.max_param_change, "max-param-change", "Limit on the norm of one step over all components; 0 for none")
      .AtLeast(0);
  cli.Add(options.momentum, "momentum", "Share of the last step that carries over; the step size stays the same")
      .AtLeast(0)
      .Below(1);
  cli.Add(options.muon_factor, "muon-factor",
          "Hidden affine layers take Muon's steps, of this times their learning rates; 20 is usual, and 0 is natural "
          "gradient")
      .AtLeast(0);
  cli.Add(options.l2_regularize_factor, "l2-regularize-factor",
          "Multiplies each component's l2-regularize; use 1 / jobs when averaging")
      .AtLeast(0);
  cli.Add(options.backstitch_scale, "backstitch-training-scale", "Size of the step backward; 0 for no backstitch")
      .AtLeast(0);
  cli.Add(options.backstitch_interval, "backstitch-training-interval", "Backstitch on every this many minibatches")
      .Positive();
  cli.Add(options.batchnorm_stats_scale, "batchnorm-stats-scale", "Decay of batch norm's statistics after each step")
      .Between(0, 1);
  cli.Add(options.store_component_stats, "store-component-stats",
          "Gather statistics, which self-repair and batch norm's test mode need");
  cli.Add(options.zero_component_stats, "zero-component-stats", "Clear the statistics first");
  cli.Add(options.print_interval, "print-interval", "Minibatches between progress lines").Positive();
  cli.Add(options.min_deriv_time, "optimization.min-deriv-time", "Derivatives are zero before this frame");
  cli.Add(options.max_deriv_time, "optimization.max-deriv-time", "Derivatives are zero after this frame");
  cli.Add(options.max_deriv_time_relative, "optimization.max-deriv-time-relative",
          "The same, counted from the last output frame");
  cli.Add(options.fuse, "fuse", "Run rectifier, normalization, dropout and bypass in shared passes");
  cli.Add(options.recompute_above, "recompute-above",
          "Megabytes of activations above which some are computed twice, not kept; -1: 256, or a quarter of a GPU's "
          "memory")
      .AtLeast(-1);
  cli.Add(options.fixed_coins, "fixed-coins",
          "For comparing trainers: always take these random branches, and never the others. A list of stats, "
          "deriv-stats, self-repair, constraint and out-of-range; or none");
  IgnoreCompilerCache(cli, "read-cache");
  cli.Ignore("write-cache", std::string());
  cli.Ignore("binary-write-cache", true);
  cli.Ignore("cuda-cache-memory", true);
  cli.Ignore("cuda-memory-proportion", 0.5F);
}

void Declare(CommandLine& cli, chain::LfMmiOptions& options) {
  cli.Add(options.l2_regularize, "l2-regularize", "Weight of the penalty on the square of the network's output")
      .AtLeast(0);
  cli.Add(options.leaky_hmm_coefficient, "leaky-hmm-coefficient",
          "Probability of a jump to any denominator state, per frame")
      .Above(0)
      .Below(1);
  cli.Add(options.xent_regularize, "xent-regularize", "Weight of the cross-entropy objective at the node 'output-xent'")
      .AtLeast(0);
  cli.Add(options.out_of_range_regularize, "out-of-range-regularize",
          "Weight of the penalty on outputs beyond -30 to 30")
      .AtLeast(0);
  cli.Add(options.lwf_scale, "lwf-scale", "Learning without forgetting is not supported, so this must be 0")
      .Between(0, 0);
  cli.Add(options.lwf_den_scale, "lwf-den-scale", "Must be 0 as well").Between(0, 0);
  cli.Ignore("numerator-graph-threads", 4);
}

void Declare(CommandLine& cli, train::AccuracyOptions& options) {
  cli.Add(options.compute_accuracy, "compute-accuracy", "Also report how often the best class is the right one");
  cli.Add(options.per_dim, "compute-per-dim-accuracy", "Report that for each class too");
  cli.Ignore("debug-computation", false);
  recognizer::IgnoreCompilerFlags(cli, true);
}

void Declare(CommandLine& cli, train::CombineOptions& options) {
  AddDeviceFlags(cli);
  RefuseInt8(cli);
  cli.Add(options.max_objective_evaluations, "max-objective-evaluations", "Most averages to score").Positive();
  cli.Add(options.batchnorm_test_mode, "batchnorm-test-mode", "Score with the stored statistics, not the minibatch's");
  cli.Add(options.dropout_test_mode, "dropout-test-mode", "Score with dropout and masks off");
}

}  // namespace doppio::nnet3bin
