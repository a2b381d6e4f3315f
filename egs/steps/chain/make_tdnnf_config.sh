#!/usr/bin/env bash
# Prints the config lines of a TDNN-F network for LF-MMI: normalized filterbank input, one spliced layer, a factorized
# layer with a bypass for each stride, and the outputs.
#
# usage: steps/chain/make_tdnnf_config.sh [options] <feature-dim> <num-pdfs>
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

# shellcheck source=../../utils/parse_options.sh
. utils/parse_options.sh
expect_arguments $# 2 "<feature-dim> <num-pdfs>"
feature_dim=$1 num_pdfs=$2
export LC_ALL=C

case $norm in
  batchnorm) norm_type=BatchNormComponent ;;
  batchrenorm) norm_type=BatchRenormComponent ;;
  *) die "--norm is '$norm', but must be batchnorm or batchrenorm" ;;
esac
learning="l2-regularize=$l2_regularize max-change=0.75"

# add <name> <type> <keys> [input]: a component and its node. The input defaults to the node before.
last=input
add() {
  echo "component name=$1 type=$2 $3"
  echo "component-node name=$1 component=$1 input=${4:-$last}"
  last=$1
}

relu_norm() {
  add "$1.relu" RectifiedLinearComponent "dim=$dim self-repair-scale=1e-05"
  add "$1.$norm" "$norm_type" "dim=$dim $norm_opts"
}

dropout() {
  add "$1.dropout" GeneralDropoutComponent "dim=$dim dropout-proportion=0 continuous=true"
}

tdnnf_layer() {
  local name=$1 stride=$2 bypass=$last before=0 after=0
  ((stride == 0)) || before=-$stride,0 after=0,$stride
  add "$name.linear" TdnnComponent \
    "input-dim=$dim output-dim=$bottleneck_dim time-offsets=$before use-bias=false orthonormal-constraint=-1 $learning"
  add "$name.affine" TdnnComponent "input-dim=$bottleneck_dim output-dim=$dim time-offsets=$after $learning"
  relu_norm "$name"
  dropout "$name"
  add "$name.noop" NoOpComponent "dim=$dim" "Sum(Scale(0.66, $bypass), $last)"
}

# output_branch <layer name> <output name> <learning-rate factor>
output_branch() {
  add "$1.affine" NaturalGradientAffineComponent "input-dim=$prefinal_dim output-dim=$dim $learning" prefinal
  relu_norm "$1"
  add "$1.linear" LinearComponent "input-dim=$dim output-dim=$prefinal_dim orthonormal-constraint=-1 $learning"
  add "$1.${norm}2" "$norm_type" "dim=$prefinal_dim $norm_opts"
  add "$2.affine" NaturalGradientAffineComponent "input-dim=$prefinal_dim output-dim=$num_pdfs param-stddev=0 \
bias-stddev=0 l2-regularize=$(awk "BEGIN { print $l2_regularize / 2 }") max-change=1.5 learning-rate-factor=$3"
}

echo "input-node name=input dim=$feature_dim"
add "input.$norm" "$norm_type" "dim=$feature_dim $norm_opts"
[[ $spec_augment == false ]] || add spec-augment SpecAugmentComponent "dim=$feature_dim $spec_augment_opts"
add tdnn1.affine TdnnComponent \
  "input-dim=$feature_dim output-dim=$dim time-offsets=$(seq -s, -- "-$input_context" "$input_context") $learning"
relu_norm tdnn1
dropout tdnn1

layer=2
for stride in $strides; do
  tdnnf_layer "tdnnf$((layer++))" "$stride"
done

add prefinal LinearComponent "input-dim=$dim output-dim=$prefinal_dim orthonormal-constraint=-1 $learning"
output_branch prefinal-chain output 1
if $log_softmax; then add output.log-softmax LogSoftmaxComponent "dim=$num_pdfs"; fi
echo "output-node name=output input=$last"

if awk "BEGIN { exit !($xent_regularize > 0) }"; then
  output_branch prefinal-xent output-xent "$(awk "BEGIN { print 0.5 / $xent_regularize }")"
  add output-xent.log-softmax LogSoftmaxComponent "dim=$num_pdfs"
  echo "output-node name=output-xent input=$last"
fi
