#!/usr/bin/env bash
# Copies the config lines of a TDNN-F from standard input, and puts a bidirectional layer after its node "prefinal": two
# projected LSTMs that both run forward, one of them between two reversals.
#
# usage: local/add_blstm.sh [options] <tdnnf.config >network.config
set -euo pipefail

cell_dim=96
delay=3

# shellcheck source=../../../utils/parse_options.sh
. utils/parse_options.sh
expect_arguments $# 0 ""

config=$(cat)
dim=$(sed -n 's/^component name=prefinal .* output-dim=\([0-9]*\).*/\1/p' <<<"$config")
[[ -n $dim ]] || die "the config has no component called prefinal"
half=$((dim / 2))
learning="l2-regularize=0.01 max-change=0.75"

# add <name> <type> <keys> <input>
add() {
  echo "component name=$1 type=$2 $3"
  echo "component-node name=$1 component=$1 input=$4"
}

# lstmp <name> <input>
lstmp() {
  add "$1.gates" NaturalGradientAffineComponent "input-dim=$((dim + half)) output-dim=$((4 * cell_dim)) $learning" \
    "Append($2, IfDefined(Offset($1.last-r, -$delay)))"
  add "$1.cell" LstmNonlinearityComponent "cell-dim=$cell_dim $learning" \
    "Append($1.gates, IfDefined(Offset($1.last-c, -$delay)))"
  echo "dim-range-node name=$1.c input-node=$1.cell dim-offset=0 dim=$cell_dim"
  echo "dim-range-node name=$1.m input-node=$1.cell dim-offset=$cell_dim dim=$cell_dim"
  add "$1" NaturalGradientAffineComponent "input-dim=$cell_dim output-dim=$half $learning" "$1.m"
  add "$1.state" BackpropTruncationComponent "dim=$((cell_dim + half)) recurrence-interval=$delay" "Append($1.c, $1)"
  echo "dim-range-node name=$1.last-c input-node=$1.state dim-offset=0 dim=$cell_dim"
  echo "dim-range-node name=$1.last-r input-node=$1.state dim-offset=$cell_dim dim=$half"
}

echo "${config// input=prefinal$'\n'/ input=Append(forward, backward)$'\n'}"
lstmp forward prefinal
add reversed SequenceReverseComponent "dim=$dim" prefinal
lstmp reversed-lstm reversed
add backward SequenceReverseComponent "dim=$half" reversed-lstm
