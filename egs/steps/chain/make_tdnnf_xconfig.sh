#!/usr/bin/env bash
# Prints the xconfig of a TDNN-F network for LF-MMI: normalized filterbank input, one spliced layer, a factorized
# layer with a bypass for each stride, and the outputs.
#
# usage: steps/chain/make_tdnnf_xconfig.sh [options] <feature-dim> <num-pdfs>
set -euo pipefail

dim=256
bottleneck_dim=64
prefinal_dim=128
input_context=2     # The first layer sees this many frames on each side.
strides="3 3 3 3"   # A layer of stride s sees frames -s, 0 and s. Multiples of 3 run at the subsampled rate.
norm=batchrenorm    # Or batchnorm, which Kaldi can run without an export.
norm_opts=          # More keys for those components, such as "r-max=1.6 d-max=0.8".
spec_augment=false
spec_augment_opts="freq-masks=2 freq-max-proportion=0.15 time-masks=2 time-max-frames=6"
l2_regularize=0.03
xent_regularize=0.1 # What training will use; 0 leaves out the cross-entropy output.
log_softmax=false   # True makes the main output log-probabilities, for frame-level training.
lstm_cell_dim=0     # Above 0, a projected LSTM in each direction follows the factorized layers.

# shellcheck source=../../utils/parse_options.sh
. utils/parse_options.sh
expect_arguments $# 2 "<feature-dim> <num-pdfs>"
feature_dim=$1 num_pdfs=$2
expect_integers feature_dim num_pdfs prefinal_dim lstm_cell_dim
expect_numbers l2_regularize xent_regularize
read -ra layer_strides <<<"${strides//$'\n'/ }"
export LC_ALL=C

[[ $norm == batchnorm || $norm == batchrenorm ]] || die "--norm is '$norm', but must be batchnorm or batchrenorm"
norm_keys=${norm_opts:+ norm-options=\"$norm_opts\"}
hidden="l2-regularize=$l2_regularize$norm_keys"

# output_branch <layer name> <output name> <log-softmax> <learning-rate factor>
output_branch() {
  echo "prefinal-layer name=$1 input=$top big-dim=$dim small-dim=$prefinal_dim norm=$norm $hidden"
  echo "output-layer name=$2 dim=$num_pdfs include-log-softmax=$3 learning-rate-factor=$4" \
    "l2-regularize=$(awk "BEGIN { print $l2_regularize / 2 }")"
}

echo "input name=input dim=$feature_dim"
echo "$norm-component name=input.$norm$norm_keys"
[[ $spec_augment == false ]] || echo "spec-augment-component name=spec-augment $spec_augment_opts"
echo "relu-$norm-dropout-layer name=tdnn1 input=Append($(seq -s, -- "-$input_context" "$input_context")) dim=$dim" \
  "dropout-proportion=0 dropout-per-dim-continuous=true $hidden"
layer=2
for stride in "${layer_strides[@]}"; do
  echo "tdnnf-layer name=tdnnf$((layer++)) dim=$dim bottleneck-dim=$bottleneck_dim time-stride=$stride" \
    "dropout-proportion=0 norm=$norm $hidden"
done
echo "linear-component name=prefinal dim=$prefinal_dim orthonormal-constraint=-1 l2-regularize=$l2_regularize"
top=prefinal

if ((lstm_cell_dim > 0)); then # Both LSTMs run forward, one of them between two reversals.
  lstm="cell-dim=$lstm_cell_dim recurrent-projection-dim=$((prefinal_dim / 2)) non-recurrent-projection-dim=0 delay=-3"
  lstm+=' l2-regularize=0.01 ng-affine-options="max-change=0.75"'
  echo "fast-lstmp-layer name=forward $lstm"
  echo "sequence-reverse-component name=reversed input=prefinal"
  echo "fast-lstmp-layer name=reversed-lstm $lstm"
  echo "sequence-reverse-component name=backward"
  top="Append(forward, backward)"
fi

output_branch prefinal-chain output "$log_softmax" 1
if awk "BEGIN { exit !($xent_regularize > 0) }"; then
  output_branch prefinal-xent output-xent true "$(awk "BEGIN { print 0.5 / $xent_regularize }")"
fi
