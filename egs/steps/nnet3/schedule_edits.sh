#!/usr/bin/env bash
# Prints the nnet3-copy edits that a schedule asks for at one point of training, from 0 (the start) to 1 (the end).
#
#   schedule := rule (" " rule)*
#   rule     := [pattern "="] value ("," value ["@" position])* "," value
#
# The first value stands at 0, the last at 1, and another without a position at 0.5. Between them it is linear; where a
# position is repeated, the later value holds. The pattern is * by default, and later rules override earlier ones.
#
#   dropout   A value is a proportion:  0,0@0.2,0.5@0.5,0
#   renorm    A value is r-max:d-max:   1:0,1:0@0.1,1.2:0.4@0.1,1.6:0.8@0.5,1.6:0.8
#
# usage: steps/nnet3/schedule_edits.sh dropout|renorm <schedule> <position>
set -euo pipefail

# shellcheck source=../../utils/parse_options.sh
. utils/parse_options.sh
expect_arguments $# 3 "dropout|renorm <schedule> <position>"
[[ $1 == dropout || $1 == renorm ]] || die "the kind of schedule is '$1', but must be dropout or renorm"

LC_ALL=C schedule=$2 awk -v kind="$1" -v now="$3" '
function refuse(why) {
  printf "The %s schedule \"%s\" is wrong: %s\n", kind, schedule, why > "/dev/stderr"
  exit 1
}
function number(text) {
  if (text !~ /^([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?$/) refuse("\"" text "\" is not a number of at least 0")
  return text + 0
}
function read_point(i, count, text,    pieces, fields, placed) {
  placed = split(text, pieces, "@") > 1
  at[i] = placed ? number(substr(text, length(pieces[1]) + 2)) : (i == 1 ? 0 : i == count ? 1 : 0.5)
  if ((i == 1 && at[i] != 0) || (i == count && at[i] != 1)) refuse("it must run from position 0 to position 1")
  if (i > 1 && at[i] < at[i - 1]) refuse("the positions must not decrease")
  if (split(pieces[1], fields, ":") != (kind == "renorm" ? 2 : 1)) {
    refuse("\"" pieces[1] "\" is not " (kind == "renorm" ? "r-max:d-max" : "a proportion"))
  }
  value[i, 1] = number(fields[1])
  value[i, 2] = kind == "renorm" ? number(fields[2]) : 0
  if (kind == "dropout" && value[i, 1] > 1) refuse("a proportion must be at most 1")
  if (kind == "renorm" && value[i, 1] < 1) refuse("r-max must be at least 1")
}
function current(field, count,    i) {
  for (i = 1; i < count && at[i + 1] <= now; i++) continue
  if (i == count) return value[i, field]
  return value[i, field] + (value[i + 1, field] - value[i, field]) * (now - at[i]) / (at[i + 1] - at[i])
}
BEGIN {
  schedule = ENVIRON["schedule"]
  num_rules = split(schedule, rules, " ")
  for (r = 1; r <= num_rules; r++) {
    equals = index(rules[r], "=")
    name = equals ? substr(rules[r], 1, equals - 1) : "*"
    count = split(substr(rules[r], equals + 1), points, ",")
    if (count < 2) refuse("a rule needs at least a first and a last value")
    for (i = 1; i <= count; i++) read_point(i, count, points[i])
    if (kind == "dropout") printf "set-dropout-proportion name=%s proportion=%g\n", name, current(1, count)
    else printf "set-batch-renorm-limits name=%s r-max=%g d-max=%g\n", name, current(1, count), current(2, count)
  }
}'
